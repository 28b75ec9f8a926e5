#include "history/explain.hpp"

#include <gmock/gmock.h>

#include "fleet.hpp"
#include "support/input_error.hpp"

namespace opvet::test {
namespace {

using history::explain;
using testing::HasSubstr;
using Words = std::vector<std::string>;

Words features(const Finding& finding) {
  Words names;
  for (const Value& name : finding["features"].list()) names.push_back(name.text());
  return names;
}

Words kinds(const Report& report) {
  Words found;
  for (const Finding& finding : report.findings) found.push_back(finding.kind);
  return found;
}

/// Takes the host types in turn, one commit a run.
Fleet in_turn(int runs, std::vector<Machine> machines = three_generations()) {
  Fleet fleet(1, std::move(machines));
  for (int i = 0; i < runs; ++i) fleet.add_run(i % static_cast<int>(fleet.history.machines.size()), i);
  return fleet;
}

double on_first_type(const Fleet::Run& run) { return run.machine == 0 ? 1 : 0; }

TEST(Explain, ListsEverySeparatingFeatureWithThePlausibleFirst) {
  Fleet fleet = in_turn(18);
  fleet.add_test("t.py::test_gemm[bfloat16]", on_first_type, 2);
  const Report report = explain(fleet.history);
  ASSERT_EQ(kinds(report), Words{"machine"});
  EXPECT_EQ(features(report.findings[0]), (Words{"avx512f", "avx512bw", "avx512vl", "avx512dq", "clwb", "rtm"}));
  EXPECT_EQ(report.findings[0]["host_types"].list().size(), 3);
  EXPECT_THAT(to_text(report), HasSubstr("@opvet.requires(\"bf16\")"));
  EXPECT_THAT(to_text(report), HasSubstr("6 of 6 runs      Old"));
  EXPECT_THAT(to_text(report), HasSubstr("cannot tell"));
}

TEST(Explain, SuggestsNoGateForAFeatureThatOnlyTheFailingHostsHave) {
  Fleet fleet = in_turn(18);
  fleet.add_test("t", [](auto& run) { return run.machine == 2; });
  const Finding finding = explain(fleet.history).findings.at(0);
  EXPECT_EQ(features(finding), (Words{"avx512_bf16", "amx_tile"}));
  EXPECT_TRUE(finding["requires"].is_null());
}

TEST(Explain, WeighsFactsSettingsAndVersionThresholds) {
  std::vector<Machine> machines(4, x86("Same", {}));
  for (int i = 0; i < 4; ++i) machines[i].versions["torch"] = "2." + std::to_string(8 + i);
  machines[0].settings["OMP_NUM_THREADS"] = "1";
  for (int i = 0; i < 4; ++i) machines[i].facts["mkldnn"] = i % 2 == 0 ? "False" : "True";
  Fleet fleet = in_turn(40, machines);
  fleet.add_test("fact", [](auto& run) { return run.machine % 2; });
  fleet.add_test("setting", on_first_type);
  fleet.add_test("version", [](auto& run) { return run.machine >= 2; });
  EXPECT_EQ(features(explain(fleet.history, "fact").findings.at(0)), Words{"mkldnn"});
  EXPECT_EQ(features(explain(fleet.history, "setting").findings.at(0)).at(0), "OMP_NUM_THREADS");
  EXPECT_EQ(features(explain(fleet.history, "version").findings.at(0)), Words{"torch"});
}

TEST(Explain, DoesNotBlameAFactThatTheFailureKeptFromBeingRecorded) {
  std::vector<Machine> machines(2, x86("Same", {}));
  machines[1].facts["reached"] = "True";
  machines[1].versions["torch"] = "2.9";
  Fleet fleet = in_turn(40, machines);
  fleet.add_test("t", on_first_type);
  EXPECT_EQ(kinds(explain(fleet.history)), Words{"intermittent"});
}

TEST(Explain, FindsOneBadHostAmongItsLike) {
  Fleet fleet(1);
  fleet.add_random_runs(120);
  fleet.add_test("t", [](auto& run) { return run.host == 5; });
  EXPECT_THAT(explain(fleet.history).findings.at(0).message, HasSubstr("where host is h5"));
}

TEST(Explain, NamesFailingTypesThatShareNoFeature) {
  Fleet fleet = in_turn(40, {x86("A", {"a"}), x86("B", {"b"}), x86("C", {"c"}), x86("D", {"d"})});
  fleet.add_test("t", [](auto& run) { return run.machine < 2; });
  EXPECT_THAT(explain(fleet.history).findings.at(0).message, HasSubstr("2 host types with no one feature"));
}

TEST(Explain, NamesACapabilityThatSpansArchitectures) {
  std::vector<Machine> machines = three_generations();
  machines.push_back({.cpu = "Old Arm", .features = {"asimd"}});
  machines.push_back({.cpu = "New Arm", .features = {"asimd", "bf16"}});
  Fleet fleet = in_turn(20, machines);
  fleet.add_test("t", [](auto& run) { return run.machine % 3 == 0; });
  const Finding finding = explain(fleet.history).findings.at(0);
  EXPECT_EQ(features(finding), Words{"bf16"});
  EXPECT_EQ(finding["requires"].text(), "bf16");
}

TEST(Explain, CountsRetriesInOneRunOnce) {
  Fleet fleet = in_turn(3);
  fleet.add_test("t", on_first_type, 50);
  const Report report = explain(fleet.history);
  EXPECT_EQ(kinds(report), Words{"intermittent"});
  EXPECT_EQ(report.findings[0]["failures"].number(), 1);
  EXPECT_EQ(report.findings[0]["failed_attempts"].number(), 51);
  EXPECT_THAT(to_text(report), HasSubstr("unproven"));
}

TEST(Explain, OneFeatureThatBreaksManyTestsCostsNoPower) {
  Fleet fleet = in_turn(12);
  for (int i = 0; i < 200; ++i) fleet.add_test("t" + std::to_string(i), on_first_type);
  EXPECT_THAT(kinds(explain(fleet.history)), testing::Each("machine"));
}

TEST(Explain, FindsTheCommitEvenInAVeryLongHistory) {
  for (const int runs : {20, 6000}) {
    Fleet fleet = in_turn(runs);
    fleet.add_test("t", [&](auto& run) { return run.commit >= runs / 2; });
    const Report report = explain(fleet.history);
    ASSERT_EQ(kinds(report), Words{"commit"});
    EXPECT_EQ(report.findings[0]["commit"].text(), "c" + std::to_string(runs / 2));
  }
}

TEST(Explain, SaysWhenATroubleEnded) {
  Fleet fleet = in_turn(30);
  fleet.add_test("t", [](auto& run) { return run.commit >= 10 && run.commit < 18; });
  EXPECT_EQ(explain(fleet.history).findings.at(0).message,
            "began to fail at commit c10, and has passed since commit c18");
}

TEST(Explain, AdmitsThatTheFleetChangedWithTheCommit) {
  Fleet fleet(1);
  for (int i = 0; i < 20; ++i) fleet.add_run(i < 10 ? 2 : 0, i);
  fleet.add_test("t", on_first_type);
  const Report report = explain(fleet.history);
  EXPECT_EQ(kinds(report), (Words{"machine", "commit"}));
  EXPECT_THAT(report.findings[0].message, HasSubstr("cannot tell them apart"));
}

TEST(Explain, TellsThemApartOnceTheyOverlap) {
  Fleet fleet(1);
  for (int i = 0; i < 24; ++i) fleet.add_run((i < 12) == (i % 6 != 3) ? 2 : 0, i);
  fleet.add_test("by_machine", on_first_type);
  fleet.add_test("by_commit", [](auto& run) { return run.commit >= 12; });
  EXPECT_EQ(kinds(explain(fleet.history, "by_machine")), Words{"machine"});
  EXPECT_EQ(kinds(explain(fleet.history, "by_commit")), Words{"commit"});
}

TEST(Explain, FindsACommitThatBrokeOneHostType) {
  Fleet fleet = in_turn(60);
  fleet.add_test("t", [](auto& run) { return run.machine == 0 && run.commit >= 30; });
  const Report report = explain(fleet.history);
  ASSERT_EQ(kinds(report), Words{"machine"});
  EXPECT_EQ(report.findings[0]["commit"].text(), "c30");
}

TEST(Explain, NothingPassesWithoutEvidence) {
  Fleet fleet = in_turn(5);
  EXPECT_EQ(explain(fleet.history).verdict, Verdict::inconclusive);
  fleet.add_test("S.healthy", [](auto&) { return 0; });
  EXPECT_EQ(explain(fleet.history).verdict, Verdict::pass);
  fleet.history.tests.push_back({.id = "S.healthy_but_gated", .outcomes = {{.run = 0}, {.run = 1}}});
  EXPECT_EQ(kinds(explain(fleet.history)), Words{"never-ran"});
  EXPECT_EQ(explain(fleet.history).verdict, Verdict::inconclusive);
  EXPECT_EQ(explain(fleet.history, "healthy").verdict, Verdict::pass);
  EXPECT_THROW(static_cast<void>(explain(fleet.history, "absent")), InputError);
}

TEST(Explain, ExplainsOneBadTypeOfThreeWithinTwentyRuns) {
  int explained = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Fleet fleet(seed);
    fleet.add_random_runs(20);
    fleet.add_test("t", [&](auto& run) { return run.machine == static_cast<int>(seed % 3); }, 2);
    explained += kinds(explain(fleet.history)) == Words{"machine"} ? 1 : 0;
  }
  EXPECT_GE(explained, 190);
}

TEST(Explain, RarelyBlamesTheMachineForNoise) {
  int blamed = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Fleet fleet(seed);
    fleet.add_random_runs(40);
    fleet.add_intermittent(30, 0.05, 0.5);
    blamed += explain(fleet.history).find("machine") != nullptr ? 1 : 0;
  }
  EXPECT_LE(blamed, 10);
}

}  // namespace
}  // namespace opvet::test
