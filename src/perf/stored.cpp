// The files behind the stored gate: reads results and the baseline, hands them to a judge, and writes what changed.
#include "perf/stored.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include "machine/fingerprint.hpp"
#include "opvet/speed.hpp"
#include "perf/edit.hpp"
#include "perf/gate.hpp"
#include "support/input_error.hpp"

namespace opvet {
namespace perf {
namespace {

namespace fs = std::filesystem;

/// What gating and recording both start from.
struct Inputs {
  std::span<const fs::path> results;
  const fs::path& baseline;
  const fs::path& machine;
  const std::string& metric;
  bool higher_is_better;

  [[nodiscard]] Advice advice() const {
    Advice advice{baseline, {results.begin(), results.end()}};
    if (!machine.empty()) advice.inputs.insert(advice.inputs.end(), {"--machine", machine});
    if (!metric.empty()) advice.inputs.insert(advice.inputs.end(), {"--metric", metric});
    if (higher_is_better) advice.inputs.emplace_back("--higher-is-better");
    return advice;
  }
};

/// A baseline remembers its metric and direction, so that no flag, given or left out, changes what its runs mean.
void agree_on_metric(Baseline& baseline, const Inputs& inputs) {
  if (baseline.metric.empty()) {
    baseline.metric = inputs.metric.empty() ? real_time : inputs.metric;
    baseline.higher_is_better = inputs.higher_is_better;
  } else if (!inputs.metric.empty() && inputs.metric != baseline.metric) {
    throw InputError(inputs.baseline, fmt::format("holds the metric '{}', not '{}'; give each metric its own file",
                                                  baseline.metric, inputs.metric));
  }
  const auto holds_costs = [&](const auto& machine) {
    return std::ranges::any_of(machine.second, [&](const auto& entry) { return baseline.sign(entry.second) > 0; });
  };
  if (inputs.higher_is_better && std::ranges::any_of(baseline.machines, holds_costs)) {
    throw InputError(inputs.baseline, "was recorded without --higher-is-better; leave that out, or start a new file");
  }
  baseline.higher_is_better |= inputs.higher_is_better;
}

Run read_run(const Inputs& inputs, Baseline& baseline) {
  if (inputs.results.empty()) throw std::invalid_argument("there is no result file, and so nothing to compare");
  agree_on_metric(baseline, inputs);
  const std::string fallback(inputs.machine.empty() ? shared_class : machine_class(load_machine(inputs.machine)));
  std::vector<Reading> readings;
  for (const fs::path& path : inputs.results) {
    for (Reading& reading : read_results(path, baseline.metric)) {
      if (reading.machine.empty()) reading.machine = fallback;
      readings.push_back(std::move(reading));
    }
  }
  Run run = gather(readings, baseline, inputs.advice());
  adopt(baseline, run);
  return run;
}

Report without_baseline(const Inputs& inputs) {
  Baseline none;
  Report report{.findings = read_run(inputs, none).invalid};
  report.findings.push_back({.kind = "no-baseline",
                             .subject = inputs.baseline,
                             .message = "there is no such file, so nothing was compared. If it was lost, restore it",
                             .verdict = Verdict::inconclusive,
                             .notes = {{"to create it", inputs.advice().record()}}});
  report.settle();
  return report;
}

Report gate_files(const Inputs& inputs, const GateOptions& options) {
  std::error_code unused;
  const bool update = options.update && fs::exists(inputs.baseline, unused);
  std::optional<BaselineLock> lock;
  if (update) lock.emplace(inputs.baseline);
  std::optional<Baseline> baseline = load_baseline(inputs.baseline);
  if (!baseline) return without_baseline(inputs);
  const Advice advice = inputs.advice();
  Run run = read_run(inputs, *baseline);
  check_units(run, *baseline, advice);
  std::vector<Margin> margins = options.margins;
  if (options.margin) margins.insert(margins.begin(), {"*", *options.margin});
  Report report = gate(run, *baseline, margins, update, advice);
  // The results need not come from the machine that judges them.
  if (!report.passed() && !run.machines.empty() && !run.machines.contains(std::string(shared_class))) {
    report.machine = fmt::to_string(fmt::join(std::views::keys(run.machines), "; "));
  }
  if (!baseline->skipped.empty())
    report.notes.push_back({"skipped", fmt::to_string(fmt::join(baseline->skipped, "\n"))});
  if (update && report.verdict != Verdict::invalid) write_file(inputs.baseline, to_json(*baseline));
  if (update) {
    report.notes.push_back({"this run", report.verdict == Verdict::invalid ? "was not stored"
                                        : report.verdict == Verdict::fail  ? "was kept apart; no level moved"
                                                                           : "was stored"});
  }
  return report;
}

Report record_files(const Inputs& inputs, const RecordOptions& options) {
  if (options.reset && !options.accept.empty()) throw std::invalid_argument("choose either reset or accept");
  const BaselineLock lock(inputs.baseline);
  Baseline baseline = load_baseline(inputs.baseline).value_or(Baseline{});
  Run run = read_run(inputs, baseline);
  if (options.reset) {
    for (const auto& [machine, results] : run.machines) baseline.machines.erase(machine);
  }
  check_units(run, baseline, inputs.advice());
  Report report{.subject = inputs.baseline, .summary = "nothing was recorded", .findings = run.invalid};
  report.settle();
  if (!report.passed()) return report;
  report.summary = options.accept.empty() ? record(run, baseline) : accept(run, baseline, options.accept);
  for (const auto& [machine, results] : run.machines) report.notes.push_back({"class", machine});
  write_file(inputs.baseline, to_json(baseline));
  return report;
}

}  // namespace

Report edit_baseline(const fs::path& path, bool may_be_absent, const std::function<std::string(Baseline&)>& change) {
  const BaselineLock lock(path);
  std::optional<Baseline> baseline = load_baseline(path);
  if (!baseline && !may_be_absent) throw InputError(path, "there is no such baseline");
  if (!baseline) baseline.emplace();
  Report report{.verdict = Verdict::pass, .subject = path, .summary = change(*baseline)};
  write_file(path, to_json(*baseline));
  return report;
}

}  // namespace perf

Report gate_speed(const std::vector<std::filesystem::path>& results, const std::filesystem::path& baseline,
                  const GateOptions& options) {
  try {
    return perf::gate_files({results, baseline, options.machine, options.metric, options.higher_is_better}, options);
  } catch (const InputError& error) {
    return invalid_report(error.subject, error.cause);
  }
}

Report record_speed(const std::vector<std::filesystem::path>& results, const std::filesystem::path& baseline,
                    const RecordOptions& options) {
  try {
    return perf::record_files({results, baseline, options.machine, options.metric, options.higher_is_better}, options);
  } catch (const InputError& error) {
    return invalid_report(error.subject, error.cause);
  }
}

}  // namespace opvet
