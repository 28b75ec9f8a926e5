#pragma once

#include <span>
#include <vector>

#include "perf/series.hpp"

// Every quantity here is the logarithm of a ratio, and is positive for a slowdown.
namespace opvet::perf {

/// The chance that a run of unchanged code fails, which all its benchmarks share.
inline constexpr double false_alarm_budget = 0.01;

struct Observation {
  const Series* series;  ///< Has a level.
  int sign;              ///< 1 where a greater value is slower, -1 where it is faster.
  double change;         ///< Of this run against the level.
};

struct Noise {
  double spread;  ///< The standard deviation of `change` for unchanged code.
  double bound;   ///< The greatest `change` that noise explains.
};

/// The noise of each benchmark of one class of machine. `comparisons` is how many share the false-alarm budget.
[[nodiscard]] std::vector<Noise> estimate_noise(std::span<const Observation> suite, std::size_t comparisons);

}  // namespace opvet::perf
