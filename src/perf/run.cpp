#include "perf/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "perf/margins.hpp"
#include "report/findings.hpp"

namespace opvet::perf {
namespace {

std::string unit_text(const std::string& unit) { return unit.empty() ? "no unit" : "the unit " + unit; }

void refuse(Run& run, Result& result, std::string message, std::vector<Note> notes) {
  result.invalid = true;
  run.invalid.emplace_back(invalid_finding(result.subject, std::move(message))).notes = std::move(notes);
}

}  // namespace

void Result::add_to(Series& series, const Baseline& baseline) const {
  if (series.pinned.empty()) series = {.unit = unit};
  for (const double value : values) series.add(value, baseline.sign(series));
}

Run gather(const std::vector<Reading>& readings, const Baseline& baseline, const Advice& advice) {
  const bool several = std::ranges::adjacent_find(readings, std::not_equal_to(), &Reading::machine) != readings.end();
  Run run;
  for (const Reading& reading : readings) {
    if (matches_any(baseline.skipped, reading.name)) continue;
    Result& result = run.machines[reading.machine][reading.name];
    result.subject = several ? reading.machine + ": " + reading.name : reading.name;
    if (!reading.problem.empty()) {
      refuse(run, result, reading.problem, {{"file", reading.source}, {"to skip it", advice.skip(reading.name)}});
    } else if (!reading.skipped.empty()) {
      result.skipped = reading.skipped;
    } else if (!result.values.empty() && result.unit != reading.unit) {
      refuse(run, result,
             fmt::format("it has {} here, and {} in an earlier file", unit_text(reading.unit), unit_text(result.unit)),
             {{"file", reading.source}});
    } else {
      result.unit = reading.unit;
      result.values.push_back(reading.value);
    }
  }
  const auto measured = [](const auto& machine) {
    return std::ranges::any_of(machine.second, [](const auto& entry) { return !entry.second.values.empty(); });
  };
  if (run.invalid.empty() && std::ranges::none_of(run.machines, measured)) {
    run.invalid.push_back(invalid_finding(advice.baseline, "skips every benchmark, so there is nothing to compare"));
  }
  return run;
}

void adopt(Baseline& baseline, const Run& run) {
  if (!baseline.imported || run.machines.empty()) return;
  const Suite imported = std::move(baseline.machines.begin()->second);
  baseline.machines.clear();
  for (const auto& [machine, results] : run.machines) {
    Suite& suite = baseline.machines[machine] = imported;
    // The format has no units either, so bare numbers are taken to be alike.
    for (const auto& [name, result] : results) {
      if (suite.contains(name) && result.unit.empty()) suite[name].unit.clear();
    }
  }
  baseline.imported = false;
}

void check_units(Run& run, const Baseline& baseline, const Advice& advice) {
  for (auto& [machine, results] : run.machines) {
    const auto suite = baseline.machines.find(machine);
    if (suite == baseline.machines.end()) continue;
    for (auto& [name, result] : results) {
      const auto series = suite->second.find(name);
      if (result.values.empty() || series == suite->second.end() || series->second.pinned.empty()) continue;
      if (series->second.unit == result.unit) continue;
      refuse(run, result,
             fmt::format("it has {}, and its baseline has {}", unit_text(result.unit), unit_text(series->second.unit)),
             {{"to start afresh", advice.drop(name)}});
    }
  }
}

}  // namespace opvet::perf
