#include "history/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "history/figures.hpp"
#include "history/findings.hpp"
#include "stats/wording.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::history {
namespace {

/// The allowances for a false finding of each kind, over the whole history.
constexpr double machine_allowance = 0.03;
constexpr double commit_allowance = 0.02;

/// For checking that a cause which is already proven still holds beside the other.
constexpr double recheck_level = 0.05;

/// The tests that share the allowances. Tests that fail in exactly the same runs, as when one missing feature breaks
/// many, are one chance of a false finding.
double family_size(const History& history) {
  std::set<std::pair<std::uint64_t, std::uint64_t>> patterns;
  for (const Test& test : history.tests) {
    std::pair<std::uint64_t, std::uint64_t> marks;
    for (const Outcome& outcome : test.outcomes) {
      if (outcome.ran()) (outcome.failed > 0 ? marks.first : marks.second) += mark_of(outcome.run);
    }
    if (marks.first != 0 && marks.second != 0) patterns.insert(marks);
  }
  return static_cast<double>(std::max<std::size_t>(patterns.size(), 1));
}

class Judge {
 public:
  explicit Judge(const History& history) : history_(history), machines_(history), family_(family_size(history)) {}

  std::vector<Finding> judge(const Test& test) const {
    const stats::Tally runs = totals_of(test).runs;
    if (runs.trials == 0) return {never_ran_finding(history_, test)};
    if (runs.failures == 0) return {};
    const auto machine = machines_.find(test.outcomes);
    const auto commit = find_commit_cause(history_, test.outcomes);
    const bool by_machine = proves(machine, machine_allowance / family_);
    const bool by_commit = proves(commit, commit_allowance / family_);
    if (!by_machine && !by_commit) return {rate_finding(history_, test, machine, commit)};
    if (machine && commit) {
      if (auto both = needs_both(test, *commit, by_machine, by_commit)) return {std::move(*both)};
      const double lead = machine_lead(test, *machine, *commit);
      if (by_machine && lead > close_fit) return {machine_finding(history_, test, *machine)};
      if (by_commit && lead < -close_fit) return {commit_finding(history_, test, *commit)};
      return confounded(test, *machine, *commit);
    }
    return {by_machine ? machine_finding(history_, test, *machine) : commit_finding(history_, test, *commit)};
  }

 private:
  /// One failure proves no cause, however many runs passed elsewhere.
  static bool proves(const auto& cause, double level) {
    return cause && cause->p <= level && cause->contrast.suspect.failures > 1;
  }

  std::vector<Outcome> covered(const Test& test, const auto& cause) const {
    std::vector<Outcome> outcomes = test.outcomes;
    std::erase_if(outcomes, [&](const Outcome& outcome) { return !cause.covers(history_.runs[outcome.run]); });
    return outcomes;
  }

  /// A commit that broke the test on some machines only: each cause holds among the runs that the other picks.
  std::optional<Finding> needs_both(const Test& test, const CommitCause& commit, bool by_machine,
                                    bool by_commit) const {
    const auto machine = machines_.find(covered(test, commit));
    if (!proves(machine, by_machine ? recheck_level : machine_allowance / family_)) return {};
    const auto onset = find_commit_cause(history_, covered(test, *machine));
    if (!proves(onset, by_commit ? recheck_level : commit_allowance / family_)) return {};
    Finding finding = machine_finding(history_, {test.id, covered(test, *onset), test.failure}, *machine);
    const Finding since = commit_finding(history_, test, *onset);
    finding.message += ", and there " + since.message;
    finding.notes.push_back({"other commits", share_of_runs(onset->contrast.rest) + " failed on the failing hosts"});
    finding.details.push_back({"commit", since["commit"]});
    return finding;
  }

  /// How much better the machine fits than the commit, on the runs for which both are known.
  double machine_lead(const Test& test, const MachineCause& machine, const CommitCause& commit) const {
    Contrast by_machine, by_commit;
    for (const Outcome& outcome : test.outcomes) {
      const History::Run& run = history_.runs[outcome.run];
      if (!machine.weighs(run) || run.commit == History::unknown) continue;
      (machine.covers(run) ? by_machine.suspect : by_machine.rest) += outcome.tally();
      (commit.covers(run) ? by_commit.suspect : by_commit.rest) += outcome.tally();
    }
    return by_machine.fit() - by_commit.fit();
  }

  std::vector<Finding> confounded(const Test& test, const MachineCause& machine, const CommitCause& commit) const {
    std::vector<Finding> both = {machine_finding(history_, test, machine), commit_finding(history_, test, commit)};
    const std::string& first = history_.commits[commit.first];
    const std::string hosts = name_suspects(history_, machine);
    both[0].message += fmt::format(", unless the cause is commit {}: the data cannot tell them apart", first);
    both[1].message += ", unless the cause is the machine: the data cannot tell them apart";
    for (Finding& finding : both) {
      finding.notes.push_back(
          {"to settle it", fmt::format("run a passing commit on {}, or commit {} elsewhere", hosts, first)});
      finding.details.push_back({"ambiguous", true});
    }
    return both;
  }

  const History& history_;
  MachineSearch machines_;
  double family_;
};

/// The test of that id, or else those whose name it is, or else those whose id holds it.
std::vector<const Test*> select(const History& history, const std::string& only) {
  const auto closeness = [&](std::string_view id) {
    if (only.empty() || id == only) return 3;
    for (const std::string_view form : {id, id.substr(0, id.find('['))}) {
      if (form == only) return 2;
      if (form.ends_with(only) &&
          std::string_view(".:/ ").find(form[form.size() - only.size() - 1]) != std::string::npos) {
        return 2;
      }
    }
    return id.find(only) != std::string::npos ? 1 : 0;
  };
  int best = 1;
  std::vector<const Test*> tests;
  for (const Test& test : history.tests) {
    const int own = closeness(test.id);
    if (own > best) tests.clear();
    best = std::max(best, own);
    if (own == best) tests.push_back(&test);
  }
  if (tests.empty() && !only.empty()) {
    throw InputError(only,
                     fmt::format("matches none of the {} in the history", count_of(std::ssize(history.tests), "test")));
  }
  return tests;
}

constexpr std::array<std::string_view, 5> kinds = {"machine", "commit", "always", "intermittent", "never-ran"};

void sort_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::pair(std::ranges::find(kinds, finding.kind), -finding["failures"].number());
  });
}

void summarise(const History& history, const std::vector<const Test*>& tests, Report& report) {
  stats::Tally attempts;
  std::int64_t fewest_runs = std::ssize(history.runs);
  for (const Test* test : tests) {
    const Totals totals = totals_of(*test);
    attempts += totals.attempts;
    fewest_runs = std::min(fewest_runs, totals.runs.trials);
  }
  report.summary =
      fmt::format("{} in {}", count_of(std::ssize(tests), "test"), count_of(std::ssize(history.runs), "run"));
  if (!history.machines.empty()) report.summary += " on " + count_of(std::ssize(history.machines), "host type");
  std::vector<std::string> counts;
  for (const std::string_view kind : kinds) {
    if (const auto count = std::ranges::count(report.findings, kind, &Finding::kind)) {
      counts.push_back(fmt::format("{} {}", count, kind));
    }
  }
  report.summary += counts.empty()
                        ? fmt::format("; no failure, which bounds each test's rate below {} (95% confidence)",
                                      stats::percent(stats::rate_upper_bound({0, fewest_runs})))
                        : fmt::format("; {}", fmt::join(counts, ", "));
  report.details = {{"runs", history.runs.size()},           {"tests", tests.size()},
                    {"attempts", attempts.trials},           {"failed_attempts", attempts.failures},
                    {"host_types", history.machines.size()}, {"commits", history.commits.size()}};
}

void advise(const History& history, Report& report) {
  if (report.find("intermittent") == nullptr) return;
  if (const auto blind = std::ranges::count(history.runs, History::unknown, &History::Run::machine)) {
    report.notes.push_back({"not weighed", fmt::format("the machine of {}, added without a fingerprint; see --machine",
                                                       count_of(blind, "run"))});
  }
  report.notes.push_back(
      {"next", "`opvet flaky --test ID -- COMMAND` finds an intermittent test's cause by experiment"});
}

}  // namespace

Report explain(const History& history, const std::string& only) {
  Report report{.subject = "history"};
  const std::vector<const Test*> tests = select(history, only);
  const Judge judge(history);
  for (const Test* test : tests) std::ranges::move(judge.judge(*test), std::back_inserter(report.findings));
  sort_findings(report.findings);
  summarise(history, tests, report);
  advise(history, report);
  report.figures = draw_matrix(history, tests);
  if (tests.empty()) {
    report.summary.clear();
    report.findings.push_back(
        {.kind = "never-ran", .subject = "history", .message = "holds no test", .verdict = Verdict::inconclusive});
  }
  report.settle();
  return report;
}

}  // namespace opvet::history
