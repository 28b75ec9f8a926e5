#include "perf/edit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <stdexcept>

#include "perf/margins.hpp"
#include "stats/quantile.hpp"
#include "support/text.hpp"

namespace opvet::perf {
namespace {

/// The names that the patterns choose. A benchmark whose own name holds a `*` is chosen alone by that name.
template <class Machines>
std::set<std::string> chosen(const Machines& machines, std::span<const std::string> patterns, std::string_view place) {
  std::set<std::string> names;
  for (const std::string& pattern : patterns) {
    std::set<std::string> fitting;
    for (const auto& [machine, benchmarks] : machines) {
      for (const auto& [name, benchmark] : benchmarks) {
        if (matches(pattern, name)) fitting.insert(name);
      }
    }
    if (fitting.empty()) throw std::invalid_argument(fmt::format("no benchmark in {} is called '{}'", place, pattern));
    if (fitting.contains(pattern)) fitting = {pattern};
    names.merge(fitting);
  }
  return names;
}

}  // namespace

std::string record(const Run& run, Baseline& baseline) {
  std::int64_t count = 0;
  for (const auto& [machine, results] : run.machines) {
    for (const auto& [name, result] : results) {
      if (result.values.empty()) continue;
      result.add_to(baseline.machines[machine][name], baseline);
      ++count;
    }
  }
  return "recorded " + count_of(count, "benchmark");
}

std::string accept(const Run& run, Baseline& baseline, std::span<const std::string> patterns) {
  const std::set<std::string> names = chosen(run.machines, patterns, "the results");
  std::int64_t count = 0;
  for (const auto& [machine, results] : run.machines) {
    for (const auto& [name, result] : results) {
      if (result.values.empty() || !names.contains(name)) continue;
      Series& series = baseline.machines[machine][name];
      if (series.pinned.empty()) {
        result.add_to(series, baseline);
      } else {
        series.move_to(stats::median(result.values));
      }
      ++count;
    }
  }
  if (count == 0) throw std::invalid_argument("the results hold no value of " + *names.begin());
  return "pinned " + count_of(count, "benchmark") + " at the new level";
}

std::string rename(Baseline& baseline, const std::string& from, const std::string& to) {
  bool found = false;
  for (auto& [machine, suite] : baseline.machines) {
    if (!suite.contains(from)) continue;
    if (suite.contains(to))
      throw std::invalid_argument(fmt::format("the baseline has '{}' already; drop it first", to));
    auto node = suite.extract(from);
    node.key() = valid_utf8(to);
    suite.insert(std::move(node));
    found = true;
  }
  if (!found) throw std::invalid_argument(fmt::format("no benchmark in the baseline is called '{}'", from));
  return fmt::format("renamed {} to {}", from, to);
}

std::string drop(Baseline& baseline, std::span<const std::string> patterns) {
  const std::set<std::string> names = chosen(baseline.machines, patterns, "the baseline");
  for (auto& [machine, suite] : baseline.machines) {
    for (const std::string& name : names) suite.erase(name);
  }
  return "dropped " + count_of(std::ssize(names), "benchmark");
}

std::string skip(Baseline& baseline, std::span<const std::string> patterns) {
  for (const std::string& pattern : patterns) baseline.skipped.insert(valid_utf8(pattern));
  return fmt::format("skipping {}; --undo ends that", fmt::join(patterns, ", "));
}

std::string unskip(Baseline& baseline, std::span<const std::string> patterns) {
  for (const std::string& pattern : patterns) {
    if (baseline.skipped.erase(pattern) == 0) throw std::invalid_argument(fmt::format("'{}' is not skipped", pattern));
  }
  return fmt::format("no longer skipping {}", fmt::join(patterns, ", "));
}

}  // namespace opvet::perf
