#include "history/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "stats/wording.hpp"
#include "support/text.hpp"

namespace opvet::history {
namespace {

/// An unproven cause is mentioned when this test alone would nearly prove it.
constexpr double hint_level = 0.05;

std::string first_lines(std::string_view message) {
  constexpr std::size_t most_lines = 3;
  constexpr std::size_t most_width = 160;
  std::vector<std::string> lines;
  for (const std::string_view line : split(message, '\n')) {
    if (trim(line).empty() || lines.size() == most_lines) continue;
    lines.push_back(std::string(trim(line).substr(0, most_width)) + (trim(line).size() > most_width ? "..." : ""));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

Value commit_or_null(const History& history, int commit) {
  return commit == History::unknown ? Value() : Value(history.commits[commit]);
}

void add_hint(Finding& finding, std::string_view where, const Contrast& contrast) {
  finding.notes.push_back(
      {"unproven", fmt::format("{} failed {}, and {} otherwise; that could be chance, so add runs",
                               share_of_runs(contrast.suspect), where, share_of_runs(contrast.rest))});
}

}  // namespace

Totals totals_of(const Test& test) {
  Totals totals;
  for (const Outcome& outcome : test.outcomes) {
    totals.runs += outcome.tally();
    totals.attempts += {outcome.failed, outcome.failed + outcome.passed};
    totals.skipped_runs += outcome.ran() ? 0 : 1;
    totals.rescued_runs += outcome.failed > 0 && outcome.passed > 0 ? 1 : 0;
  }
  return totals;
}

Finding finding_about(const Test& test, std::string kind, std::string message) {
  const Totals totals = totals_of(test);
  Finding finding{.kind = std::move(kind), .subject = test.id, .message = std::move(message)};
  finding.details = {{"runs", totals.runs.trials},
                     {"failures", totals.runs.failures},
                     {"skips", totals.skipped_runs},
                     {"attempts", totals.attempts.trials},
                     {"failed_attempts", totals.attempts.failures}};
  if (!test.failure.empty()) finding.notes.push_back({"last failure", first_lines(test.failure)});
  return finding;
}

Finding commit_finding(const History& history, const Test& test, const CommitCause& cause) {
  const std::string& first = history.commits[cause.first];
  const bool began = cause.before != History::unknown;
  const bool ended = cause.fixed_by != History::unknown;
  std::string message = began ? "began to fail at commit " + first : "failed from the first recorded commit";
  if (ended) message += ", and has passed since commit " + history.commits[cause.fixed_by];
  Finding finding = finding_about(test, "commit", std::move(message));
  finding.notes.push_back({"failed", fmt::format("{} {}, and {} {}", share_of_runs(cause.contrast.suspect),
                                                 ended ? "in that stretch" : "since",
                                                 share_of_runs(cause.contrast.rest), ended ? "outside it" : "before")});
  if (cause.earliest != cause.first) {
    finding.notes.push_back({"cannot tell", fmt::format("it may have begun as early as {}, and passed by luck until {}",
                                                        history.commits[cause.earliest], first)});
  } else if (began) {
    finding.notes.push_back({"look in", fmt::format("{}..{}", history.commits[cause.before], first)});
  }
  finding.details.insert(finding.details.end(), {{"commit", first},
                                                 {"previous_commit", commit_or_null(history, cause.before)},
                                                 {"earliest_commit", history.commits[cause.earliest]},
                                                 {"fixed_by", commit_or_null(history, cause.fixed_by)},
                                                 {"p_value", cause.p}});
  return finding;
}

Finding never_ran_finding(const History& history, const Test& test) {
  std::set<int> machines;
  for (const Outcome& outcome : test.outcomes) machines.insert(history.runs[outcome.run].machine);
  machines.erase(History::unknown);
  std::string message = "skipped on every host, in " + count_of(std::ssize(test.outcomes), "run");
  if (!machines.empty()) message += " on " + count_of(std::ssize(machines), "host type");
  Finding finding = finding_about(test, "never-ran", std::move(message));
  finding.verdict = Verdict::inconclusive;
  if (!test.skip_reason.empty()) finding.notes.push_back({"reason", first_lines(test.skip_reason)});
  return finding;
}

Finding rate_finding(const History& history, const Test& test, const std::optional<MachineCause>& machine,
                     const std::optional<CommitCause>& commit) {
  const Totals totals = totals_of(test);
  const stats::Interval interval = stats::rate_interval(totals.runs);
  const bool always = totals.attempts.passes() == 0;
  std::string message = "failed in " + share_of_runs(totals.runs);
  message += always ? " and never passed" : ": " + rate_with_interval(totals.runs);
  Finding finding = finding_about(test, always ? "always" : "intermittent", std::move(message));
  finding.details.push_back({"rate", totals.runs.rate()});
  finding.details.push_back({"interval", Value::List{interval.low, interval.high}});
  if (totals.rescued_runs > 0) {
    finding.notes.push_back({"retries", fmt::format("it also passed in {} of those runs", totals.rescued_runs)});
  }
  if (machine && (machine->p <= hint_level || machine->contrast.is_perfect())) {
    add_hint(finding, "on " + name_suspects(history, *machine), machine->contrast);
  }
  if (commit && (commit->p <= hint_level || commit->contrast.is_perfect())) {
    add_hint(finding, "from commit " + history.commits[commit->first], commit->contrast);
  }
  return finding;
}

}  // namespace opvet::history
