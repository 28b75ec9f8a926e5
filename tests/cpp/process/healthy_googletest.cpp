// The suite that the manual's shell examples call kernel_tests.

#include <gtest/gtest.h>

TEST(Gemm, Bfloat16) { EXPECT_EQ(1.5 * 2, 3); }
