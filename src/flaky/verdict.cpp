#include <fmt/format.h>

#include <algorithm>

#include "flaky/figures.hpp"
#include "flaky/findings.hpp"
#include "stats/wording.hpp"
#include "support/text.hpp"

namespace opvet::flaky {
namespace {

/// The fewest clean runs that bound a failure rate below 10%, with 95% confidence.
constexpr std::int64_t least_clean_runs = 29;

/// The runs that each of the tests has had at the least. Tests that never ran are left out, and counted.
struct Coverage {
  std::int64_t runs = 0;
  std::map<Lever, Tally> by_lever;
  std::int64_t tests = 0;
  std::int64_t never_ran = 0;
};

Coverage coverage_of(const Lab& lab, const std::vector<Test>& tests) {
  Coverage coverage;
  for (const Test test : tests) {
    const Record& record = lab.records[test];
    if (record.total.trials == 0) ++coverage.never_ran;
    if (record.total.trials == 0 || record.total.failures > 0) continue;
    const auto least = [&](std::int64_t& so_far, std::int64_t runs) {
      so_far = coverage.tests == 0 ? runs : std::min(so_far, runs);
    };
    least(coverage.runs, record.total.trials);
    for (const Lever lever : all_levers) least(coverage.by_lever[lever].trials, record[lever].trials);
    ++coverage.tests;
  }
  return coverage;
}

/// What the tests that never failed have shown.
std::string describe(const Coverage& clean, bool are_all) {
  if (clean.tests == 0) return "no test ran to its end, so nothing is shown";
  const std::string which = clean.tests == 1 && are_all
                                ? ""
                                : fmt::format(" of {}{}", clean.tests == 1 ? "" : "each of ",
                                              count_of(clean.tests, are_all ? "test" : "other test"));
  return fmt::format("no failure in {}{}, which bounds the rate below {} (95% confidence)", count_of(clean.runs, "run"),
                     which, stats::percent(stats::rate_upper_bound({.trials = clean.runs})));
}

Finding finding_for(const OutsideFailure& outside, const Lab& lab, const Question& question) {
  Finding finding{.kind = outside.failures == lab.run_count ? "always" : "unexplained",
                  .subject = question.subject,
                  .message = fmt::format("failed outside of any test in {} of {}", outside.failures,
                                         count_of(lab.run_count, "run")),
                  .details = {{"culprits", Value::List()}}};
  add_reproduction(finding, outside.message, outside.replay);
  return finding;
}

void judge_clean_runs(Report& report, const Lab& lab, const Coverage& clean, const Question& question,
                      bool interrupted) {
  report.summary = describe(clean, true);
  report.verdict = Verdict::inconclusive;
  if (question.known_to_fail) {
    report.summary = "the reported failure was not reproduced here: " + report.summary;
  } else if (lab.nameless_failures > 0) {
    report.summary += fmt::format("; but {} failed without naming a test, so search without --test",
                                  count_of(lab.nameless_failures, "run"));
  } else if (clean.runs < least_clean_runs) {
    if (clean.tests > 0) report.summary += fmt::format("; a pass takes {} runs, so raise --budget", least_clean_runs);
  } else if (!interrupted) {
    report.verdict = Verdict::pass;
  }
}

}  // namespace

Report write_report(const Lab& lab, const Question& question, const Outcome& outcome) {
  Report report{.subject = question.victims.size() == 1 ? lab.traits.tests[question.victims[0]] : question.subject};
  for (const Conclusion& conclusion : outcome.conclusions) {
    if (conclusion.failing) {
      report.findings.push_back(finding_for(lab, conclusion));
    } else if (question.known_to_fail && question.victims.size() > 1) {
      report.notes.push_back({"not reproduced", lab.traits.tests[conclusion.test]});
    }
  }
  if (outcome.outside) report.findings.push_back(finding_for(*outcome.outside, lab, question));

  const Coverage clean = coverage_of(lab, question.victims.empty() ? lab.usable_tests() : question.victims);
  const bool interrupted = outcome.stop && outcome.stop->interrupted;
  report.details = {{"runs", lab.run_count}, {"interrupted", interrupted}};
  if (report.findings.empty()) {
    judge_clean_runs(report, lab, clean, question, interrupted);
  } else {
    report.settle();
    if (clean.tests > 0) report.notes.push_back({"the rest", describe(clean, false)});
  }
  if (clean.tests > 0) {
    report.details.push_back({"clean_runs", clean.runs});
    report.details.push_back({"bound", stats::rate_upper_bound({.trials = clean.runs})});
    if (report.findings.empty()) add_levers(lab, clean.by_lever, "tried", report.notes, report.details);
    if (report.findings.empty()) report.figures = draw_clean_runs(clean.runs, clean.by_lever);
  }
  if (clean.never_ran > 0)
    report.notes.push_back({"never ran", count_of(clean.never_ran, "test") + ": skipped, or never reached"});
  report.notes.push_back(
      {"search", count_of(lab.run_count, "run") + (outcome.stop && !interrupted ? ", until the budget ran out" : "")});
  return report;
}

}  // namespace opvet::flaky
