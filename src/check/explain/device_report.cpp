#include "check/explain/device_report.hpp"

#include <fmt/format.h>

#include "check/explain/wording.hpp"
#include "support/text.hpp"

namespace opvet::vetting {
namespace {

Finding device_error(const Problem& problem, const DeviceLost& lost) {
  constexpr std::array culprits = {"the kernel ended in", "the reference ended in",
                                   "opvet's own CUDA call failed with"};
  Finding finding{.kind = "device-error",
                  .message = fmt::format("{} {}", culprits.at(lost.culprit), lost.error),
                  .verdict = lost.culprit == DeviceLost::kernel ? Verdict::fail : Verdict::inconclusive};
  if (lost.culprit == DeviceLost::nobody) return finding;
  finding.notes.push_back({"from here on", "CUDA is unusable in this process"});
  finding.notes.push_back({"to locate it", "put compute-sanitizer before the command of the replay line"});
  if (lost.error.starts_with("cudaErrorMisalignedAddress")) {
    finding.notes.push_back(how_to_assume(problem, std::array<std::string, 1>{"aligned:16"}));
  }
  return finding;
}

std::string why_no_side_stream(const Workbench& bench) {
  if (bench.problem.assumed.default_stream) return "it is assumed away";
  if (!bench.problem.builds.front().kernel->takes_stream) return "the kernel takes no opvet::CudaStream";
  return "no producer could be held back; is CUDA_LAUNCH_BLOCKING set?";
}

}  // namespace

Report report_lost_device(const Workbench& bench, const DeviceLost& lost) {
  const Problem& problem = bench.problem;
  std::vector<Finding> findings = {device_error(problem, lost)};
  if (bench.running) add_case(problem, *bench.running, "case", findings.back());
  for (const auto& [of, fault] : bench.first_faults) add_case(problem, of, "case", findings.emplace_back(fault));
  Report report = report_of(problem, std::move(findings));
  report.summary = "a device error ended the check";
  return report;
}

void add_stream_coverage(const Workbench& bench, Report& report) {
  report.details.push_back({"side_stream_runs", bench.side_stream_runs});
  if (!report.passed()) return;
  report.notes.push_back({"side stream", bench.side_stream_runs > 0
                                             ? count_of(bench.side_stream_runs, "run") + " behind a delayed producer"
                                             : "not covered: " + why_no_side_stream(bench)});
}

}  // namespace opvet::vetting
