#include "stress/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "history/explain.hpp"
#include "history/findings.hpp"
#include "stats/wording.hpp"
#include "support/text.hpp"

namespace opvet::stress {
namespace {

struct Counts {
  std::int64_t failed_runs = 0;
  std::int64_t tests = 0;        ///< Those that ran at least once.
  std::int64_t fewest_runs = 0;  ///< Of any such test.
  std::vector<std::string_view> skipped;
};

Counts count(const history::History& runs) {
  Counts counts;
  std::set<int> failed;
  for (const history::Test& test : runs.tests) {
    for (const history::Outcome& outcome : test.outcomes) {
      if (outcome.failed > 0) failed.insert(outcome.run);
    }
    const std::int64_t ran = history::totals_of(test).runs.trials;
    if (ran == 0) {
      counts.skipped.push_back(test.id);
    } else {
      counts.fewest_runs = counts.tests++ == 0 ? ran : std::min(counts.fewest_runs, ran);
    }
  }
  counts.failed_runs = std::ssize(failed);
  return counts;
}

Finding gap_finding(const Gap& gap) {
  Finding finding{.kind = gap.kind,
                  .subject = gap.subject,
                  .message = fmt::format("{}, with {} not made", gap.why, count_of(gap.runs, "run")),
                  .verdict = Verdict::inconclusive,
                  .details = {{"missing_runs", gap.runs}}};
  if (!gap.log.empty()) finding.notes.push_back({"its output", gap.log});
  return finding;
}

std::string summary_of(const history::History& runs, const Counts& counts) {
  const std::string made =
      fmt::format("{} of {}", count_of(std::ssize(runs.runs), "run"), count_of(counts.tests, "test"));
  if (counts.failed_runs > 0) return fmt::format("{} failed, among {}", count_of(counts.failed_runs, "run"), made);
  if (counts.tests == 0) return "no test ran, so nothing is shown";
  const std::string fewest = counts.fewest_runs < std::ssize(runs.runs) ? ", for the test that ran least," : "";
  return fmt::format("no failure in {}; that bounds the failure rate{} only below {} (95% confidence)", made, fewest,
                     stats::percent(stats::rate_upper_bound({0, counts.fewest_runs})));
}

void add_notes(const Job& job, const Counts& counts, int overlap, Report& report) {
  if (!counts.skipped.empty() && counts.tests > 0) {
    const std::size_t others = counts.skipped.size() - 1;
    report.notes.push_back({"always skipped", fmt::format("{}{}", counts.skipped[0],
                                                          others > 0 ? fmt::format(" and {} more", others) : "")});
  }
  if (counts.failed_runs > 0 && overlap > 1) {
    report.notes.push_back({"overlap", fmt::format("{} ran at a time; if they share files, try --jobs 1", overlap)});
  }
  if (const Finding* flake = report.find("intermittent")) {
    const std::string command = shell_join(job.command);
    const std::string test = flake->subject == command ? "" : " --test " + shell_quote(flake->subject);
    report.notes.push_back({"to find why", fmt::format("opvet flaky{} -- {}", test, command)});
  }
}

}  // namespace

Report judge(const Job& job, const history::History& runs, std::span<const Gap> gaps, int overlap) {
  const Counts counts = count(runs);
  Report explained = history::explain(runs);
  Report report{.subject = "stress", .summary = summary_of(runs, counts)};
  if (!runs.tests.empty()) report.findings = std::move(explained.findings);
  report.figures = std::move(explained.figures);
  // A gate that closes on this machine is doing its job, so long as something else ran.
  if (counts.tests > 0) std::erase_if(report.findings, [](const Finding& found) { return found.kind == "never-ran"; });
  for (const Gap& gap : gaps) report.findings.push_back(gap_finding(gap));
  if (counts.tests == 0 && report.findings.empty()) {
    report.findings.push_back(
        {.kind = "never-ran",
         .subject = shell_join(job.command),
         .message = job.own_runs() == 0 ? "this shard has no run" : "ran no test; check its filter",
         .verdict = Verdict::inconclusive});
  }
  add_notes(job, counts, overlap, report);
  const bool clean = counts.failed_runs == 0;
  report.details = {{"runs", runs.runs.size()},
                    {"planned_runs", job.own_runs()},
                    {"failed_runs", counts.failed_runs},
                    {"tests", counts.tests},
                    {"attempts", explained["attempts"]},
                    {"skipped_tests", counts.skipped},
                    {"rate_bound", clean ? Value(stats::rate_upper_bound({0, counts.fewest_runs})) : Value()}};
  if (runs.machines.size() == 1) report.machine = summary(runs.machines[0]);
  report.settle();
  return report;
}

}  // namespace opvet::stress
