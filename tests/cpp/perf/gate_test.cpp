#include "perf/gate.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "perf/edit.hpp"
#include "perf/margins.hpp"

namespace opvet::perf {
namespace {

/// A suite whose runs are made on demand. Only its first benchmark, "b0", is ever slowed.
class Project {
 public:
  Project(std::vector<double> sigmas, int recorded, unsigned seed = 1) : sigmas_(std::move(sigmas)), random_(seed) {
    for (int i = 0; i < recorded; ++i) record(run(1), baseline);
  }

  Run run(double factor, double suite_factor = 1) {
    std::vector<Reading> readings;
    for (std::size_t i = 0; i < sigmas_.size(); ++i) {
      const double value = (i == 0 ? factor : 1) * suite_factor * std::exp(sigmas_[i] * normal_(random_));
      readings.push_back({.name = "b" + std::to_string(i), .value = value, .unit = "s", .machine = "m"});
    }
    return gather(readings, baseline, {});
  }

  Report judge(double factor, const std::vector<Margin>& margins = {}) {
    return gate(run(factor), baseline, margins, false, {});
  }
  Verdict update(double factor) { return gate(run(factor), baseline, {}, true, {}).verdict; }
  Series& first() { return baseline.machines["m"]["b0"]; }

  Baseline baseline;

 private:
  std::vector<double> sigmas_;
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
};

const std::vector<double> quiet(8, 0.005);

TEST(Gate, CatchesFivePercentOnAQuietSeriesAndRarelyCriesWolf) {
  int alarms = 0;
  int caught = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    Project project(std::vector(1 + seed % 30, 0.005), 12, seed);
    alarms += !project.judge(1).passed();
    caught += project.judge(1.05).find("slower") != nullptr;
  }
  EXPECT_LE(alarms, 6);
  EXPECT_GE(caught, 297);
}

TEST(Gate, TakesARunStoredAgainForOneButLearnsThatACountIsExact) {
  Project project(std::vector(8, 0.0), 3);
  EXPECT_TRUE(project.judge(1.3).passed());
  for (int i = 0; i < 9; ++i) project.update(1);
  EXPECT_NE(project.judge(1.05).find("slower"), nullptr);
}

TEST(Gate, StartsWideAndNarrows) {
  double previous = 1;
  for (const int runs : {1, 3, 6, 12}) {
    const double detectable = Project(quiet, runs).judge(1)["detectable"].number();
    EXPECT_LT(detectable, previous);
    previous = detectable;
  }
  EXPECT_TRUE(Project(quiet, 1).judge(1.4).passed());
  EXPECT_EQ(Project(quiet, 1).judge(2).verdict, Verdict::fail);
}

TEST(Gate, CatchesASlowdownOfTheWholeSuite) {
  Project project(quiet, 12);
  EXPECT_EQ(gate(project.run(1, 1.05), project.baseline, {}, false, {}).findings.size(), quiet.size());
}

TEST(Gate, ANoisyBenchmarkDoesNotBlindAQuietOne) {
  Project project({0.005, 0.005, 0.005, 0.005, 0.2}, 15);
  EXPECT_TRUE(project.judge(1).passed());
  EXPECT_EQ(project.judge(1.25).verdict, Verdict::fail);
}

TEST(Gate, AFailedRunNeverMovesTheLevel) {
  for (const int recorded : {1, 12}) {
    Project project(quiet, recorded);
    const Series before = project.first();
    for (int i = 0; i < 150; ++i) ASSERT_EQ(project.update(recorded == 1 ? 2 : 1.06), Verdict::fail) << i;
    EXPECT_EQ(project.first().pinned, before.pinned);
    EXPECT_EQ(project.first().runs, before.runs);
    EXPECT_EQ(project.first().held.size(), Series::held_limit);
  }
}

TEST(Gate, AFailedRunIsNoiseOnceTheLevelIsBack) {
  Project project(quiet, 12);
  const double level = project.first().level();
  EXPECT_EQ(project.update(1.2), Verdict::fail);
  EXPECT_EQ(project.update(1), Verdict::pass);
  EXPECT_EQ(project.update(1.2), Verdict::pass);
  EXPECT_EQ(project.first().level(), level);
}

TEST(Gate, OneWildEpisodeDoesNotHideADoubling) {
  Project project(quiet, 12);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(project.update(10), Verdict::fail);
  EXPECT_EQ(project.update(1), Verdict::pass);
  EXPECT_EQ(project.judge(2).verdict, Verdict::fail);
}

TEST(Gate, ExpectsJumpsOfEveryBenchmarkOnceSeveralHaveJumped) {
  Project project(quiet, 20);
  Suite& suite = project.baseline.machines["m"];
  suite["b1"].runs[5] = suite["b1"].runs[15] = 1.3;
  EXPECT_EQ(project.judge(1.3).verdict, Verdict::fail);
  suite["b2"].runs[10] = 1.3;
  EXPECT_TRUE(project.judge(1.3).passed());
  EXPECT_EQ(project.judge(2).verdict, Verdict::fail);
}

TEST(Gate, CatchesCreep) {
  for (const int recorded : {1, 12}) {
    Project project(quiet, recorded);
    double factor = 1;
    while (factor < 2 && project.update(factor *= 1.01) == Verdict::pass) {
    }
    EXPECT_LT(factor, recorded == 1 ? 1.2 : 1.08);
    for (int i = 0; i < 20; ++i) project.update(factor *= 1.01);
    EXPECT_EQ(project.update(factor), Verdict::fail);
  }
}

TEST(Gate, KeepsAGainThatHasLasted) {
  Project project(quiet, 12);
  for (int i = 0; i < 12; ++i) EXPECT_EQ(project.update(0.7), Verdict::pass);
  EXPECT_EQ(project.judge(1).verdict, Verdict::fail);
}

TEST(Gate, AcceptingASlowdownKeepsTheGateSharp) {
  Project project(quiet, 12);
  accept(project.run(1.5), project.baseline, std::vector<std::string>{"b0"});
  EXPECT_TRUE(project.judge(1.5).passed());
  EXPECT_EQ(project.judge(1.5 * 1.06).verdict, Verdict::fail);
}

TEST(Gate, MarginsAllowASlowdownAndMustBeResolved) {
  Project project(quiet, 12);
  EXPECT_TRUE(project.judge(1.06, {{"*", 0.1}}).passed());
  EXPECT_EQ(project.judge(1.11, {{"*", 0.1}}).verdict, Verdict::fail);
  EXPECT_TRUE(project.judge(1.3, {{"*", 0.1}, {"b0", 0.5}}).passed());
  EXPECT_EQ(project.judge(1, {{"*", 0.002}}).verdict, Verdict::inconclusive);
  EXPECT_THROW((void)project.judge(1, {{"typo", 0.1}}), std::invalid_argument);
}

TEST(Gate, WorkThatVanishedFails) {
  const Report report = Project(quiet, 3).judge(8e-9);
  EXPECT_EQ(report.verdict, Verdict::fail);
  EXPECT_NE(report.find("nothing-timed"), nullptr);
  EXPECT_TRUE(Project(quiet, 3).judge(1e-3).passed());
}

TEST(Baseline, IsBoundedAndPrintsTheSameOnceReadBack) {
  Project project(quiet, 300);
  EXPECT_EQ(project.first().runs.size(), Series::run_limit);
  const std::string text = to_json(project.baseline);
  EXPECT_EQ(to_json(parse_baseline(text, "file")), text);
}

TEST(Patterns, TreatOnlyTheStarAsSpecial) {
  EXPECT_TRUE(matches("a[1]*c*", "a[1]bcd"));
  EXPECT_FALSE(matches("a*a", "a"));
  EXPECT_FALSE(matches("a?", "ab"));
}

}  // namespace
}  // namespace opvet::perf
