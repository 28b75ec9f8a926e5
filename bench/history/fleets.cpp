// How often `explain` is right on simulated fleets. usage: bench_fleets [TRIALS]
#include <fmt/format.h>

#include <algorithm>

#include "history/explain.hpp"
#include "history/fleet.hpp"

namespace {

using opvet::Finding;
using opvet::Report;
using opvet::test::Fleet;

constexpr int retries = 2;

struct Scenario {
  const char* name;
  int runs;
  int intermittent;
  double highest_rate;
  const char* planted;  ///< The kind that the planted test should get; null for none.
  double planted_rate;
};

constexpr Scenario scenarios[] = {
    {"always fails on one type", 20, 0, 0, "machine", 1},
    {"always fails on one type", 40, 999, 0.3, "machine", 1},
    {"fails half the time on one type", 60, 0, 0, "machine", 0.5},
    {"broken by the middle commit", 20, 0, 0, "commit", 1},
    {"broken by the middle commit", 40, 999, 0.3, "commit", 1},
    {"noise at 2 to 10%", 40, 1000, 0.1, nullptr, 0},
    {"noise at 2 to 50%", 20, 1000, 0.5, nullptr, 0},
    {"noise at 2 to 50%", 40, 1000, 0.5, nullptr, 0},
    {"noise at 2 to 50%", 200, 1000, 0.5, nullptr, 0},
};

Report simulate(const Scenario& scenario, unsigned seed) {
  Fleet fleet(seed);
  fleet.add_random_runs(scenario.runs);
  fleet.add_intermittent(scenario.intermittent, 0.02, scenario.highest_rate, retries);
  const auto rate = [&](const Fleet::Run& run) {
    const bool by_machine = scenario.planted == std::string_view("machine");
    const bool hit = by_machine ? run.machine == static_cast<int>(seed % 3) : run.commit >= scenario.runs / 2;
    return hit ? scenario.planted_rate : 0;
  };
  if (scenario.planted != nullptr) fleet.add_test("planted", rate, retries);
  return opvet::history::explain(fleet.history);
}

/// A finding that admits another cause does not count.
bool is_explained(const Report& report, const char* kind) {
  return std::ranges::any_of(report.findings, [&](const Finding& finding) {
    return finding.subject == "planted" && finding.kind == kind && finding["ambiguous"].is_null();
  });
}

bool blames_noise_on(const Report& report, const char* kind) {
  return std::ranges::any_of(
      report.findings, [&](const Finding& finding) { return finding.subject != "planted" && finding.kind == kind; });
}

}  // namespace

int main(int argc, char** argv) {
  const int trials = argc > 1 ? std::stoi(argv[1]) : 400;
  fmt::print("{:<32}{:>5}{:>14}{:>11}{:>15}{:>14}\n", "test", "runs", "intermittent", "explained", "false machine",
             "false commit");
  unsigned seed = 0;
  for (const Scenario& scenario : scenarios) {
    int explained = 0;
    int false_machine = 0;
    int false_commit = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const Report report = simulate(scenario, ++seed);
      explained += is_explained(report, scenario.planted) ? 1 : 0;
      false_machine += blames_noise_on(report, "machine") ? 1 : 0;
      false_commit += blames_noise_on(report, "commit") ? 1 : 0;
    }
    const auto share = [&](int count) { return fmt::format("{:.1f}%", 100.0 * count / trials); };
    fmt::print("{:<32}{:>5}{:>14}{:>11}{:>15}{:>14}\n", scenario.name, scenario.runs, scenario.intermittent,
               scenario.planted != nullptr ? share(explained) : "", share(false_machine), share(false_commit));
  }
}
