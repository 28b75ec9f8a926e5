// A suite without GoogleTest's printer, whose first test fails after its last.

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>

namespace {

bool soiled = false;

TEST(State, IsClean) {
  if (soiled && std::getenv("CRASH") != nullptr) std::abort();
  EXPECT_FALSE(soiled);
}
TEST(State, Chatters) { std::printf("no newline"); }
TEST(State, DISABLED_Off) {}
TEST(State, IsSoiled) { soiled = true; }

}  // namespace

int main(int argc, char** argv) {
  if (std::getenv("GIVE_UP") != nullptr) return 0;
  const bool brief = std::getenv("BRIEF") != nullptr;
  if (brief) GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  if (std::getenv("OWN_FILTER") != nullptr) GTEST_FLAG_SET(filter, "State.*");
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (!brief) delete listeners.Release(listeners.default_result_printer());
  return RUN_ALL_TESTS();
}
