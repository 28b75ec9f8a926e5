#include "check/explain/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "check/plan/replay.hpp"

namespace opvet::vetting {

void add_case(const Problem& problem, const Case& of, std::string label, Finding& finding) {
  const std::string text = describe(problem, of);
  finding.notes.insert(finding.notes.begin(), {std::move(label), text});
  finding.details.insert(finding.details.end(), {{"case", text},
                                                 {"sizes", named_sizes(problem, of.point).values},
                                                 {"dtype", name(problem.builds[of.build].dtype)}});
  finding.replay = replay_line(problem, of);
}

Note how_to_assume(const Problem& problem, std::span<const std::string> declarations) {
  const std::string list = fmt::format("\"{}\"", fmt::join(declarations, "\", \""));
  return {"if by design", problem.job.reference.slots ? ".assume = {" + list + "}" : "assume=[" + list + "]"};
}

Report report_of(const Problem& problem, std::vector<Finding> findings) {
  Report report{.subject = problem.options.name.empty() ? "kernel" : problem.options.name,
                .findings = std::move(findings)};
  for (Finding& finding : report.findings) {
    if (finding.subject.empty()) finding.subject = report.subject;
  }
  report.settle();
  return report;
}

}  // namespace opvet::vetting
