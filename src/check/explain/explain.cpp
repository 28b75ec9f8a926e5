#include "check/explain/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "check/explain/condition.hpp"
#include "check/explain/coverage.hpp"
#include "check/explain/excuses.hpp"
#include "check/explain/figures.hpp"
#include "check/explain/shrink.hpp"
#include "check/plan/replay.hpp"
#include "formats/tensors/safetensors.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::vetting {
namespace {

using namespace std::chrono_literals;

void add_case(const Problem& problem, const Case& smallest, const Case& first_seen, Finding& finding) {
  const std::string text = describe(problem, smallest);
  finding.notes.insert(finding.notes.begin(), {"smallest case", text});
  Details sizes = named_sizes(problem, smallest.point).values;
  finding.details.insert(finding.details.end(), {{"case", text},
                                                 {"sizes", std::move(sizes)},
                                                 {"dtype", name(problem.builds[smallest.build].dtype)},
                                                 {"first_seen", describe(problem, first_seen)}});
  finding.replay = replay_line(problem, smallest);
}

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
  const char* from_environment = std::getenv("OPVET_SAVE");
  const std::string path = problem.options.save.empty() && from_environment ? from_environment : problem.options.save;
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
  const std::string list = fmt::format("\"{}\"", fmt::join(excuses.assume, "\", \""));
  std::string text = problem.job.reference.slots ? ".assume = {" + list + "}" : "assume=[" + list + "]";
  if (count < std::ssize(excuses.excused)) text += fmt::format("\n(this excuses {} of the findings)", count);
  report.notes.push_back({"if by design", text});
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
  Report report{.subject = problem.options.name.empty() ? "kernel" : problem.options.name};
  const Deadline shrinking(replayed ? 0s : 5s);
  for (const Group& group : groups) {
    const Record smallest = shrink(bench, group, shrinking);
    Finding finding = *smallest.outcome.fault(group.fault);
    add_case(problem, smallest.what, group.cases.front()->what, finding);
    if (!replayed) add_condition(find_condition(problem, sweep.records, group, smallest), finding);
    if (report.findings.empty()) save_case(problem, smallest, finding);
    report.findings.push_back(std::move(finding));
  }
  report.findings.insert(report.findings.end(), sweep.weaknesses.begin(), sweep.weaknesses.end());
  for (Finding& finding : report.findings) {
    if (finding.subject.empty()) finding.subject = report.subject;
  }
  report.settle();
  report.summary = summary_of(sweep, report, replayed);
  if (replayed) return report;
  add_coverage(problem, sweep, report);
  report.figures = draw_sweep(problem, sweep);
  if (!groups.empty()) add_excuses(problem, find_excuses(bench, groups, Deadline(20s)), report);
  return report;
}

}  // namespace opvet::vetting
