#pragma once

#include <cstdint>
#include <vector>

#include "check/oracle/truth.hpp"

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
  int draws = 0;
  double typical_sensitivity = 0;  ///< Root mean squares over the output.
  double typical_size = 0;
  double typical_noise = 0;
  Tensor in_float32;          ///< The reference's own result in float32, widened.
  std::vector<double> noise;  ///< Its largest error there and at inputs nearby.
  Tensor mirrored;            ///< The result for negated inputs.
  std::vector<double> least;  ///< The extremes over inputs within rounding distance.
  std::vector<double> most;
  std::vector<std::uint8_t> flags;

  /// Signs drawn at random give a mean movement of 0.8 standard deviations.
  [[nodiscard]] double sensitivity(std::size_t i) const { return draws == 0 ? 0 : 1.25 * movement[i] / draws; }
  [[nodiscard]] bool has(std::size_t i, Behaviour::Flag flag) const { return !flags.empty() && (flags[i] & flag) != 0; }
};

/// Measures how much rounding the operation must suffer at one case's inputs. The experiments come in levels of
/// rising cost, so that a kernel that is plainly right pays for few.
class Conditioning {
 public:
  enum Level { none, glance, study, last_word };

  explicit Conditioning(const Truth& truth);

  /// Runs what this level adds. `rounding` is the relative distance by which an honest kernel may be off its inputs.
  void measure(Level level, double rounding);

  [[nodiscard]] const Measured& operator[](std::size_t output) const { return outputs_[output]; }

 private:
  using Results = std::vector<Tensor>;

  void draw_sensitivity(int until);
  void measure_noise(const Inputs& at, bool is_case);
  void measure_mirror();
  void measure_extremes(double rounding);
  void find_ties();
  void find_nan_independence();

  const Truth& truth_;
  std::vector<Measured> outputs_;
  Level level_ = none;
  int draws_ = 0;
  double step_;
};

}  // namespace opvet::vetting
