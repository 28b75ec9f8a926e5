#include "check/oracle/conditioning.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "check/oracle/edges.hpp"
#include "check/oracle/noise.hpp"
#include "check/oracle/nudge.hpp"
#include "check/problem/numbers.hpp"
#include "tensor/convert.hpp"

namespace opvet::vetting {

namespace {

/// The results for inputs that were moved at random. The reference runs when they are first needed.
class Excursion {
 public:
  Excursion(const Truth& truth, double step, std::uint64_t draw) : truth_(truth), nudge_{.step = step, .draw = draw} {}

  const std::optional<Results>& results() {
    if (!std::exchange(ran_, true)) results_ = truth_.elsewhere(nudged(truth_.problem, truth_.inputs, nudge_));
    return results_;
  }

  /// NaN where the reference refused.
  double movement(std::size_t output, std::size_t i) {
    if (!results()) return NAN;
    if (output != output_ || after_.empty()) {
      output_ = output;
      before_ = truth_.values(output);
      after_ = parts((*results_)[output]);
    }
    return std::abs(after_[i] - before_[i]);
  }

 private:
  const Truth& truth_;
  Nudge nudge_;
  bool ran_ = false;
  std::optional<Results> results_;
  std::size_t output_ = 0;
  std::span<const double> before_;
  std::span<const double> after_;
};

}  // namespace

bool has_exact_ties(const Truth& truth) {
  using enum Family;
  const Family family = truth.of.family;
  return !truth.assumed.any_tie &&
         (family == few || family == halfway || family == ones || family == zeros || family == patterns);
}

Conditioning::Conditioning(const Truth& truth)
    : truth_(truth),
      outputs_(truth.count()),
      is_float64_(real_dtype(truth.problem.builds[truth.of.build].dtype) == DType::float64),
      // Large enough to be seen by a reference that rounds to float32 on the way.
      step_(is_float64_ ? 0x1p-36 : 0x1p-18) {}

void Conditioning::measure(Level level, double rounding) {
  const auto reaches = [&](Level next) { return level_ < next && level >= next; };
  const double noise_scale = is_float64_ ? 1 : 0x1p29;
  if (reaches(glance)) {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      outputs_[i].movement.resize(truth_.values(i).size());
      outputs_[i].peak.resize(truth_.values(i).size());
      outputs_[i].flags.resize(truth_.values(i).size());
      outputs_[i].typical_size = root_mean_square(truth_.values(i));
    }
    draw_sensitivity(2);
  }
  if (reaches(study)) {
    draw_sensitivity(6);
    // A float64 kernel is owed nothing for what float32 loses.
    if (!is_float64_) measure_float32_noise(truth_, outputs_);
    measure_mirror();
  }
  if (reaches(trial)) {
    draw_sensitivity(16);
    measure_nearby_noise(truth_, outputs_);
    measure_float64_noise(truth_, outputs_, noise_scale, 0, 7);
    measure_extremes(truth_, outputs_, rounding, 0, 16);
    measure_fan_in(truth_, outputs_);
    find_cancelled_inputs(truth_, outputs_);
    if (has_exact_ties(truth_)) find_ties(truth_, outputs_);
    if (!is_finite(truth_.of.family)) find_nan_independence(truth_, outputs_);
  }
  if (reaches(appeal)) {
    for (int from = 8; from < 40; from += 8) measure_float64_noise(truth_, outputs_, noise_scale, from, from + 8);
    if (rounding > step_) measure_extremes(truth_, outputs_, rounding, 16, 64);
  }
  level_ = std::max(level_, level);
}

/// A smooth result moves 16 times as far for 16 times the step. One that does not has jumped, or swings so fast that
/// only a shorter step shows its slope.
void Conditioning::draw_sensitivity(int until) {
  for (; draws_ < until; ++draws_) {
    Excursion shorter(truth_, step_ / 16, draws_);
    Excursion usual(truth_, step_, draws_);
    Excursion longer(truth_, step_ * 16, draws_);
    for (std::size_t output = 0; output < outputs_.size() && usual.results(); ++output) {
      Measured& measured = outputs_[output];
      const std::span<const double> before = truth_.values(output);
      const std::span<const double> after = parts((*usual.results())[output]);
      const bool whole = !is_inexact(truth_.dtype(output));
      for (std::size_t i = 0; i < before.size(); ++i) {
        double moved = std::abs(after[i] - before[i]);
        if (is_steep(before[i], after[i], whole ? 0 : step_) && (whole || !(longer.movement(output, i) > 3 * moved))) {
          measured.flags[i] |= Behaviour::jumps;
          const double less = whole ? NAN : shorter.movement(output, i);
          moved = 3 * less < moved ? 16 * less : 0;
        }
        if (!(moved < HUGE_VAL)) continue;
        measured.movement[i] += moved / step_;
        measured.peak[i] = std::max(measured.peak[i], moved / step_);
      }
      ++measured.draws;
    }
  }
  for (Measured& measured : outputs_) {
    measured.typical_sensitivity = 1.25 * root_mean_square(measured.movement) / std::max(measured.draws, 1);
  }
}

void Conditioning::measure_mirror() {
  const auto results = truth_.elsewhere(changed(truth_.problem, truth_.inputs, [&](std::size_t input, auto values) {
    // An input with a declared range or structure may be invalid once negated.
    const Input& item = truth_.problem.inputs[input];
    if (item.argument.custom || item.argument.derived || item.argument.low >= 0.0) return;
    for (double& value : values) value = -value;
  }));
  for (std::size_t output = 0; results && output < outputs_.size(); ++output) {
    outputs_[output].mirrored = (*results)[output];
  }
}

}  // namespace opvet::vetting
