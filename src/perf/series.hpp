#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace opvet::perf {

/// What is stored of one benchmark on one class of machine. Every value is finite and positive; oldest first.
struct Series {
  static constexpr std::size_t pinned_limit = 10;
  static constexpr std::size_t run_limit = 100;
  static constexpr std::size_t held_limit = 10;

  std::string unit;
  std::vector<double> pinned;  ///< The first accepted runs. Their median is the level that results are held to.
  std::vector<double> runs;    ///< The latest runs, from which noise is estimated.
  std::vector<double> held;    ///< Runs that failed, and since which the benchmark has not returned to its level.
  double stated_noise = 0;     ///< Sigma over mean, for a series taken from a PyTorch baseline.

  /// NaN while nothing is pinned.
  [[nodiscard]] double level() const;

  /// Adds an accepted run. `sign` is 1 where a greater value is slower, and -1 where it is faster.
  void add(double value, int sign);

  /// Keeps a run apart, where it counts towards neither the level nor the noise.
  void hold(double value);

  /// The benchmark is back at its level, so the runs kept apart were noise. They count as one run, however many.
  void release();

  /// Makes `value` the level, and keeps what is known of the noise.
  void move_to(double value);
};

}  // namespace opvet::perf
