#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "opvet/tensor.hpp"

namespace opvet::vetting {

/// What experiments on the reference have shown about one part of an output.
struct Behaviour {
  enum Flag : std::uint8_t {
    jumps = 1,        ///< The result jumps within a few float32 roundings of the input.
    tie = 2,          ///< It jumps at the very input.
    singular = 4,     ///< Rounding the input can make it NaN or infinite.
    ignores_nan = 8,  ///< It does not depend on the elements that are NaN.
  };
};

/// The measurements for one output. Each vector is empty until its experiment has run.
struct Measured {
  std::vector<double> movement;  ///< Summed over the draws: how far the result moved for a relative step of 1.
  std::vector<double> peak;      ///< The largest such movement.
  int draws = 0;
  double typical_sensitivity = 0;  ///< Root mean squares over the output.
  double typical_size = 0;
  double typical_noise = 0;
  Tensor in_float32;          ///< The reference's own result in float32, widened.
  std::vector<double> noise;  ///< Its largest rounding error in the accumulator's type, there and at inputs nearby.
  Tensor mirrored;            ///< The result for negated inputs.
  std::vector<double> least;  ///< The extremes over inputs within rounding distance.
  std::vector<double> most;
  std::vector<std::uint8_t> flags;
  double fan_in = HUGE_VAL;       ///< About how many input elements reach one result.
  bool cancels_an_input = false;  ///< With a dimension of size 1, one of the inputs has no effect at all.

  /// Signs drawn at random give a mean movement of 0.8 standard deviations.
  [[nodiscard]] double sensitivity(std::size_t i) const { return draws == 0 ? 0 : 1.25 * movement[i] / draws; }
  [[nodiscard]] bool has(std::size_t i, Behaviour::Flag flag) const { return !flags.empty() && (flags[i] & flag) != 0; }
};

/// Leaves out what is not finite, or would not be once squared.
[[nodiscard]] inline double root_mean_square(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += std::abs(value) < 1e150 ? value * value : 0;
  return values.empty() ? 0 : std::sqrt(sum / static_cast<double>(values.size()));
}

[[nodiscard]] inline bool same_value(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// Whether the result moved further than a well-conditioned one would for a relative step of its inputs.
[[nodiscard]] inline bool is_steep(double before, double after, double step) {
  return !(std::abs(after - before) <= 256 * step * std::min(std::abs(before), std::abs(after))) &&
         !same_value(before, after);
}

}  // namespace opvet::vetting
