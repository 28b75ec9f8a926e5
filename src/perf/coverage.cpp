#include "perf/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "perf/margins.hpp"

namespace opvet::perf {
namespace {

/// Past this many new names, looking for the one that a benchmark was renamed to would take too long.
constexpr std::size_t candidate_limit = 100;

/// The candidate that shares most of its start and end with the name.
std::string_view likeliest_new_name(std::string_view name, const std::vector<std::string_view>& candidates) {
  const auto shared = [&](std::string_view other) {
    return (std::mismatch(name.begin(), name.end(), other.begin(), other.end()).first - name.begin()) +
           (std::mismatch(name.rbegin(), name.rend(), other.rbegin(), other.rend()).first - name.rbegin());
  };
  return candidates.empty() ? "NEW_NAME" : std::ranges::max(candidates, {}, shared);
}

}  // namespace

std::vector<Finding> find_missing(const std::string& machine, const Run& run, const Baseline& baseline,
                                  const Advice& advice) {
  const auto suite = baseline.machines.find(machine);
  if (suite == baseline.machines.end()) return {};
  const Results& results = run.machines.at(machine);
  std::vector<std::string_view> new_names;
  for (const auto& [name, result] : results) {
    if (new_names.size() < candidate_limit && !result.values.empty() && !suite->second.contains(name)) {
      new_names.push_back(name);
    }
  }
  std::vector<Finding> findings;
  for (const auto& [name, series] : suite->second) {
    const auto found = results.find(name);
    const bool listed = found != results.end();
    if (listed && (found->second.invalid || !found->second.values.empty())) continue;
    if (series.pinned.empty() || matches_any(baseline.skipped, name)) continue;
    Finding& finding = findings.emplace_back();
    finding = {.kind = "missing",
               .subject = run.machines.size() > 1 ? fmt::format("{}: {}", machine, name) : name,
               .message = "the baseline has it, but " + (listed ? found->second.skipped : "the results do not"),
               .verdict = Verdict::invalid,
               .notes = {{"if removed", advice.drop(name)}, {"if only for now", advice.skip(name)}}};
    if (!listed) finding.notes.push_back({"if renamed", advice.rename(name, likeliest_new_name(name, new_names))});
  }
  return findings;
}

std::vector<Finding> find_new(const Run& run, const Baseline& baseline, bool stored, const Advice& advice) {
  static const Suite none;
  std::vector<Finding> findings;
  for (const auto& [machine, results] : run.machines) {
    const bool known = baseline.machines.contains(machine);
    const Suite& suite = known ? baseline.machines.at(machine) : none;
    for (const auto& [name, result] : results) {
      const auto series = suite.find(name);
      if (result.invalid || result.values.empty() || (series != suite.end() && !series->second.pinned.empty()))
        continue;
      Finding& finding = findings.emplace_back();
      finding = {.kind = "no-baseline", .subject = result.subject, .verdict = Verdict::inconclusive};
      finding.message = !known                  ? "the baseline has no runs from the class '" + machine + "'"
                        : series == suite.end() ? "it is not in the baseline"
                                                : "its baseline is NaN or empty";
      if (stored) {
        finding.message += "; this result is its baseline now";
        finding.verdict = Verdict::pass;
      } else {
        finding.notes.push_back({"to add it", advice.update()});
      }
    }
  }
  return findings;
}

}  // namespace opvet::perf
