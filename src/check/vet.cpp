#include <fmt/format.h>
#include <fmt/ranges.h>

#include "check/explain/device_report.hpp"
#include "check/explain/explain.hpp"
#include "check/plan/replay.hpp"
#include "check/problem/misuse.hpp"
#include "check/rig/device_reference.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"
#include "tensor/standard_arithmetic.hpp"

namespace opvet::detail {
namespace {

using namespace vetting;

std::uint64_t seed_offset() {
  const std::string text(trim(environment("OPVET_SEED")));
  const std::optional<std::uint64_t> seed = text.empty() ? 0 : parse_whole<std::uint64_t>(text);
  require(seed.has_value(), "OPVET_SEED={} is not a whole number", printable(text));
  return *seed;
}

Report vet_stage(const Job& job, const Stage& stage) {
  const Problem problem(job, stage);
  const std::uint64_t seed = job.options.seed + seed_offset();
  Workbench bench(problem, seed);
  const std::string token(trim(environment("OPVET_CASE")));
  const std::optional<Case> replayed = token.empty() ? std::nullopt : decode_case(problem, token);
  Report report;
  try {
    report = explain(bench, replayed ? run_alone(bench, *replayed) : run_sweep(bench), replayed.has_value());
    if (problem.device && !replayed) add_stream_coverage(bench, report);
  } catch (const DeviceLost& lost) {
    report = report_lost_device(bench, lost);
  }
  report.details.push_back({"seed", seed});
  return report;
}

Report vet_stages(const Job& job) {
  require(!job.stages.empty(), "there is no stage to check");
  const StandardArithmetic arithmetic;
  if (job.stages[0].name.empty()) return vet_stage(job, job.stages[0]);
  Report report;
  std::vector<std::string> agreed;
  for (const Stage& stage : job.stages) {
    report = vet_stage(job, stage);
    if (!report.passed()) {
      const bool diverges = report.verdict == Verdict::fail;
      report.summary = fmt::format("stage '{}' {}: {}", stage.name,
                                   diverges ? "is the first to diverge" : "cannot be judged", report.summary);
      for (Finding& finding : report.findings) {
        finding.notes.insert(finding.notes.begin(), {"stage", stage.name});
        finding.details.push_back({"stage", stage.name});
      }
      break;
    }
    agreed.push_back(stage.name);
  }
  report.details.push_back({"stage", report.passed() ? Value() : Value(job.stages[agreed.size()].name)});
  if (!agreed.empty())
    report.notes.insert(report.notes.begin(), {"stages that agree", fmt::format("{}", fmt::join(agreed, ", "))});
  return report;
}

}  // namespace

Report vet(const Job& job) {
  return job.options.reference_device == "cuda" ? vet_stages(with_reference_on_device(job)) : vet_stages(job);
}

}  // namespace opvet::detail
