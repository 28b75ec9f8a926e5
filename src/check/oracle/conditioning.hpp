#pragma once

#include <vector>

#include "check/oracle/measured.hpp"
#include "check/oracle/truth.hpp"

namespace opvet::vetting {

/// Arithmetic on the case's values is exact, so a kernel must break their ties as the reference does.
[[nodiscard]] bool has_exact_ties(const Truth& truth);

/// Measures how much rounding the operation must suffer at one case's inputs. The experiments come in levels of
/// rising cost, so that a kernel that is plainly right pays for few.
class Conditioning {
 public:
  enum Level { none, glance, study, trial, appeal };

  explicit Conditioning(const Truth& truth);

  /// Runs what this level adds. `rounding` is the relative distance by which an honest kernel may be off its inputs.
  void measure(Level level, double rounding);

  [[nodiscard]] const Measured& operator[](std::size_t output) const { return outputs_[output]; }

 private:
  void draw_sensitivity(int until);
  void measure_mirror();

  const Truth& truth_;
  std::vector<Measured> outputs_;
  Level level_ = none;
  int draws_ = 0;
  bool is_float64_;
  double step_;
};

}  // namespace opvet::vetting
