#include "check/explain/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "check/explain/condition.hpp"
#include "check/explain/coverage.hpp"
#include "check/explain/excuses.hpp"
#include "check/explain/figures.hpp"
#include "check/explain/shrink.hpp"
#include "check/explain/wording.hpp"
#include "formats/tensors/safetensors.hpp"
#include "support/environment.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::vetting {
namespace {

using namespace std::chrono_literals;

void add_condition(const Condition& condition, Finding& finding) {
  if (condition.text.empty()) {
    finding.notes.push_back(
        {"fails in", fmt::format("{} of {}", condition.failing, count_of(condition.meeting, "case"))});
  } else {
    finding.notes.push_back({"fails when", fmt::format("{}   ({} of {} such cases; 0 of {} others)", condition.text,
                                                       condition.failing, condition.meeting, condition.others)});
  }
  finding.details.push_back({"condition", condition.text.empty() ? Value() : Value(condition.text)});
}

/// A file that cannot be written must not cost the user the verdict.
void save_case(const Problem& problem, const Record& record, Finding& finding) {
  const std::string path = problem.options.save.empty() ? environment("OPVET_SAVE") : problem.options.save;
  if (path.empty()) return;
  try {
    write_safetensors(
        path, {record.outcome.tensors.begin(), record.outcome.tensors.end()},
        {{"opvet_case_format", "1"}, {"case", describe(problem, record.what)}, {"replay", finding.replay}});
    finding.notes.push_back({"saved", path});
  } catch (const InputError& error) {
    finding.notes.push_back({"not saved", error.what()});
  }
}

void add_excuses(const Problem& problem, const Excuses& excuses, Report& report) {
  const auto count = std::ranges::count(excuses.excused, true);
  report.details.push_back({"assume", count > 0 ? Value(excuses.assume) : Value()});
  if (count == 0) return;
  Note& note = report.notes.emplace_back(how_to_assume(problem, excuses.assume));
  if (count < std::ssize(excuses.excused)) note.text += fmt::format("\n(this excuses {} of the findings)", count);
}

std::string summary_of(const Sweep& sweep, const Report& report, bool replayed) {
  const auto judged =
      std::ranges::count(sweep.records, Outcome::judged, [](const Record& r) { return r.outcome.status; });
  const auto failing = std::ranges::count_if(sweep.records, [](const Record& r) { return !r.outcome.faults.empty(); });
  if (replayed && judged > 0) {
    return fmt::format("the one case that OPVET_CASE names {}", failing > 0 ? "fails" : "agrees with the reference");
  }
  if (failing > 0) return fmt::format("{} of {} failed", failing, count_of(judged, "case"));
  if (report.passed()) return fmt::format("{} agree with the reference", count_of(judged, "case"));
  return fmt::format("no fault in {}, but that shows nothing", count_of(judged, "case"));
}

}  // namespace

Report explain(Workbench& bench, const Sweep& sweep, bool replayed) {
  const Problem& problem = bench.problem;
  const std::vector<Group> groups = group_faults(problem, sweep.records);
  std::vector<Finding> findings;
  const Deadline shrinking(replayed ? 0s : 5s);
  for (const Group& group : groups) {
    const Record smallest = shrink(bench, group, shrinking);
    Finding finding = *smallest.outcome.fault(group.fault);
    add_case(problem, smallest.what, "smallest case", finding);
    finding.details.push_back({"first_seen", describe(problem, group.cases.front()->what)});
    if (!replayed) add_condition(find_condition(problem, sweep.records, group, smallest), finding);
    if (findings.empty()) save_case(problem, smallest, finding);
    findings.push_back(std::move(finding));
  }
  findings.insert(findings.end(), sweep.weaknesses.begin(), sweep.weaknesses.end());
  Report report = report_of(problem, std::move(findings));
  report.summary = summary_of(sweep, report, replayed);
  if (replayed) return report;
  add_coverage(problem, sweep, report);
  report.figures = draw_sweep(problem, sweep);
  if (!groups.empty()) add_excuses(problem, find_excuses(bench, groups, Deadline(20s)), report);
  return report;
}

}  // namespace opvet::vetting
