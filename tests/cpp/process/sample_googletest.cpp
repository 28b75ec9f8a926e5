#include <gtest/gtest.h>

#include <cstdio>

#include "mishap.hpp"

TEST(Sample, Passes) { std::printf("[ RUN      ] Not.ATest\n[  FAILED  ] Sample.PassesNot\nno newline"); }
TEST(Sample, Fails) { EXPECT_EQ(1 + 1, 3); }
TEST(Sample, Skips) { GTEST_SKIP() << "not today"; }
TEST(Sample, HasMishap) { have_mishap(); }
TEST(Sample, DISABLED_Off) {}

class Sized : public testing::TestWithParam<int> {};
TEST_P(Sized, IsSmall) { EXPECT_LT(GetParam(), 5); }
INSTANTIATE_TEST_SUITE_P(Few, Sized, testing::Values(1, 7));
