#include "flaky/search.hpp"

#include <gmock/gmock.h>

#include "flaky/journal.hpp"
#include "plants.hpp"
#include "stats/switch_evidence.hpp"
#include "support/input_error.hpp"

namespace opvet::flaky::simulation {
namespace {

using testing::HasSubstr;

World polluted(double rate, double budget = 300) {
  return {
      .tests = 200, .victim = 150, .failure_chance = [rate](auto& m) { return m.after(7) * rate; }, .budget = budget};
}

World healthy(double budget) {
  return {.failure_chance = [](auto&) { return 0.0; }, .budget = budget};
}

Report study(const World& world, Question question = {}) {
  SimulatedRunner runner(world, 1);
  question.victims = {world.victim};
  return investigate(runner, question);
}

TEST(Search, NamesEveryPlantedCause) {
  std::array<int, 3> grades{};
  std::string mistakes;
  std::uint64_t seed = 0;
  for (const Plant& plant : plants) {
    for (const Ordering ordering : {Ordering::exact, Ordering::seeded}) {
      for (const double rate : {1.0, 0.5, 0.1}) {
        for (const bool hunts : {false, true}) {
          const simulation::Setup setup{plant, ordering, 30, rate, hunts, hunts ? 1 : 2};
          if (!setup.applies()) continue;
          const Trial trial = run_trial(setup, seed += 3);
          ++grades.at(static_cast<int>(trial.grade));
          if (trial.grade != Grade::right) mistakes += plant.name + (": " + to_text(trial.report)) + '\n';
        }
      }
    }
  }
  const int trials = grades[0] + grades[1] + grades[2];
  EXPECT_GE(grades[static_cast<int>(Grade::right)], 0.95 * trials) << mistakes;
  EXPECT_LE(grades[static_cast<int>(Grade::wrong)], 0.01 * trials) << mistakes;
}

TEST(Search, GivesTheCountsOnBothSides) {
  const Report report = study(polluted(1));
  ASSERT_EQ(report.findings.size(), 1);
  const Finding& finding = report.findings[0];
  EXPECT_EQ(finding.message, "fails when it runs after test_7");
  EXPECT_GE(lookup(finding["on"].fields(), "failures").number(), 5);
  EXPECT_GE(lookup(finding["off"].fields(), "runs").number(), 5);
  EXPECT_EQ(lookup(finding["off"].fields(), "failures").number(), 0);
}

TEST(Search, IsNotMisledByARateThatDrifts) {
  for (const int period : {2, 3, 7, 20, 60, 200}) {
    int runs = 0;
    const Report report = study(
        {.ordering = Ordering::seeded, .tests = 20, .failure_chance = [&](auto&) { return runs++ / period % 2; }});
    EXPECT_NE(report.find("unexplained"), nullptr) << report;
  }
}

TEST(Search, BlamesAnImportThatOnlyForksHaveSeen) {
  const Report report = study({.failure_chance = [](auto& m) { return !m.conditions.fresh || m.after(60); }});
  ASSERT_NE(report.find("order"), nullptr) << report;
  EXPECT_EQ(report.findings[0]["culprits"].list().at(0).text(), "test_60");
}

TEST(Search, BlamesNoTestThatOnlyDrawsRandomNumbers) {
  const auto chance = [](auto& m) { return hashed(m.seed, std::ranges::max(m.last_ran) + 1) < 0.1; };
  EXPECT_NE(study({.victim = 50, .failure_chance = chance}).find("randomness"), nullptr);
}

TEST(Search, NoticesPollutionThatOutlivesTheProcess) {
  bool left_behind = false;
  const Report report = study({.failure_chance = [&](auto& m) { return left_behind = left_behind || m.after(60); }});
  EXPECT_NE(report.find("unexplained"), nullptr) << report;
  EXPECT_THAT(to_text(report), HasSubstr("left a file behind"));
}

TEST(Search, SettlesForMoreCulpritsWhenTimeRunsOut) {
  const auto chance = [](auto& m) { return std::ranges::max(m.last_ran) > 150; };
  const Report report =
      study({.ordering = Ordering::seeded, .tests = 400, .victim = 399, .failure_chance = chance, .budget = 2.5});
  ASSERT_NE(report.find("order"), nullptr) << report;
  EXPECT_THAT(to_text(report), HasSubstr("fewer of these tests may be enough"));
}

TEST(Verdict, APassStatesItsBound) {
  const Report report = study(healthy(20));
  EXPECT_TRUE(report.passed());
  EXPECT_NEAR(report["bound"].number(), 1 - std::pow(0.05, 1 / report["clean_runs"].number()), 1e-9);
  EXPECT_THAT(report.summary, HasSubstr("bounds the rate below"));
}

TEST(Verdict, TakesTwentyNineCleanRuns) {
  for (const int runs : {28, 29}) {
    class Limited : public SimulatedRunner {
     public:
      explicit Limited(int runs) : SimulatedRunner(healthy(300), 1), runs_(runs) {}
      std::vector<Observation> run(std::span<const Conditions> runs) override {
        if (runs_made == runs_) throw Stop{};
        return SimulatedRunner::run(runs);
      }

     private:
      int runs_;
    } runner(runs);
    EXPECT_EQ(investigate(runner, {.victims = {0}}).verdict, runs < 29 ? Verdict::inconclusive : Verdict::pass);
  }
}

TEST(Verdict, AReportedFailureThatIsNotSeenIsNoPass) {
  EXPECT_EQ(study(healthy(20), {.known_to_fail = true}).verdict, Verdict::inconclusive);
}

TEST(Journal, ResumesWithoutRepeatingARun) {
  SimulatedRunner whole(polluted(0.5), 1);
  const Report expected = investigate(whole, {.victims = {150}, .seed = 5});

  SimulatedRunner runner(polluted(0.5), 1);
  runner.interrupt_at = whole.runs_made / 2;
  Journal first(runner, 5);
  EXPECT_NE(investigate(first, {.victims = {150}, .seed = 5}).verdict, Verdict::pass);
  const std::string saved = first.save("stamp");

  runner.interrupt_at = -1;
  Journal second(runner, 99);
  EXPECT_EQ(second.load(saved, "other code", "file"), 0);
  EXPECT_EQ(second.load(saved, "stamp", "file"), whole.runs_made / 2);
  EXPECT_EQ(to_text(investigate(second, {.victims = {150}, .seed = second.seed()})), to_text(expected));
  EXPECT_EQ(runner.runs_made, whole.runs_made);
}

TEST(Journal, RefusesDamagedAndNewerFiles) {
  SimulatedRunner runner(healthy(1), 1);
  for (const char* text :
       {"<journal", R"(<journal version="2"/>)", R"(<journal stamp="s"><run steps="100 0"/></journal>)"}) {
    EXPECT_THROW(Journal(runner, 1).load(text, "s", "file"), InputError) << text;
  }
}

TEST(SwitchEvidence, AveragesOneWhenTheSwitchDoesNothing) {
  constexpr unsigned outcomes = 0b10010111;
  double sum = 0;
  for (unsigned coins = 0; coins < 256; ++coins) {
    stats::SwitchEvidence evidence;
    for (int i = 0; i < 8; ++i) evidence.add((coins >> i & 1) != 0, (outcomes >> i & 1) != 0);
    sum += evidence.value();
  }
  EXPECT_NEAR(sum / 256, 1, 1e-12);
}

}  // namespace
}  // namespace opvet::flaky::simulation
