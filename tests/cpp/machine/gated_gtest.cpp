#include <cstdlib>

#include "opvet/gtest.hpp"

TEST(Gate, Open) {
  OPVET_REQUIRES([] { return true; });
  opvet::fact("from_the_test", "yes");
}

TEST(Gate, Closed) {
  OPVET_REQUIRES("cuda>=29");
  FAIL() << "the body ran";
}

TEST(Bad, Mistyped) { OPVET_REQUIRES("bf61"); }

TEST(Bad, FailsFirstTime) {
  static int calls = 0;
  EXPECT_GT(++calls, 1);
}

TEST(Bad, CrashesInRunTwo) {
  const char* run = std::getenv("OPVET_STRESS_RUN");
  if (run != nullptr && std::string(run) == "2") std::abort();
}
