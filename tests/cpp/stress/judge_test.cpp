#include "stress/judge.hpp"

#include <gmock/gmock.h>

#include "support/input_error.hpp"

namespace opvet::stress {
namespace {

history::History passes(int runs) {
  history::History history{.runs = std::vector<history::History::Run>(runs), .tests = {{.id = "t"}}};
  for (int run = 0; run < runs; ++run) history.tests[0].outcomes.push_back({.run = run, .passed = 1});
  return history;
}

TEST(Shard, PartsOfPartsTakeEachRunOnce) {
  for (const int runs : {1, 5, 6, 50}) {
    std::vector<int> taken(runs);
    for (int i = 0; i < 6; ++i) {
      const Shard shard = Shard{i % 2 + 1, 2}.part({i / 2 + 1, 3});
      for (int position = 0; position < shard.share_of(runs); ++position) ++taken.at(shard.run_at(position) - 1);
    }
    EXPECT_THAT(taken, testing::Each(1));
  }
}

TEST(Shard, RefusesWhatIsNoPart) {
  for (const char* text : {"0/3", "4/3", "1", "1/2/3", "a/b", "-1/2", "1/2x", ""}) {
    EXPECT_THROW(static_cast<void>(Shard::parse(text)), InputError) << text;
  }
}

TEST(Judge, ACleanResultStatesItsBound) {
  const Report report = judge({.runs = 50}, passes(50), {}, 1);
  EXPECT_EQ(report.verdict, Verdict::pass);
  EXPECT_THAT(report.summary, testing::HasSubstr("below 5.8%"));
}

TEST(Judge, ALostTaskIsNoPass) {
  const std::vector<Gap> gaps = {{"lost", "task 2", "is gone", 25}};
  const Report report = judge({.runs = 50}, passes(25), gaps, 1);
  EXPECT_EQ(report.verdict, Verdict::inconclusive);
  EXPECT_THAT(report.summary, testing::HasSubstr("below 11.3%"));
}

TEST(Judge, SkipsPassOnlyBesideATestThatRan) {
  history::History history = passes(3);
  history.tests.push_back({.id = "gated", .outcomes = {{.run = 0}}});
  EXPECT_EQ(judge({.runs = 3}, history, {}, 1).verdict, Verdict::pass);
  history.tests.erase(history.tests.begin());
  EXPECT_EQ(judge({.runs = 3}, history, {}, 1).verdict, Verdict::inconclusive);
  history.tests.clear();
  EXPECT_EQ(judge({.runs = 3}, history, {}, 1).verdict, Verdict::inconclusive);
}

}  // namespace
}  // namespace opvet::stress
