#include "check/oracle/conditioning.hpp"

#include <algorithm>
#include <cmath>

#include "check/numbers.hpp"
#include "check/oracle/edges.hpp"
#include "check/oracle/noise.hpp"
#include "check/oracle/nudge.hpp"
#include "tensor/convert.hpp"

namespace opvet::vetting {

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
  if (reaches(last_word)) {
    draw_sensitivity(16);
    measure_nearby_noise(truth_, outputs_);
    measure_float64_noise(truth_, outputs_, is_float64_ ? 1 : 0x1p29);
    measure_extremes(truth_, outputs_, rounding);
    find_cancelled_inputs(truth_, outputs_);
    if (has_exact_ties(truth_)) find_ties(truth_, outputs_);
    if (!is_finite(truth_.of.family)) find_nan_independence(truth_, outputs_);
  }
  level_ = std::max(level_, level);
}

/// A smooth result moves 16 times as far for 16 times the step. One that does not has jumped, and its movement says
/// nothing about rounding.
void Conditioning::draw_sensitivity(int until) {
  for (; draws_ < until; ++draws_) {
    const auto at = [&](double step) {
      return truth_.elsewhere(nudged(truth_.problem, truth_.inputs, {.step = step, .draw = std::uint64_t(draws_)}));
    };
    const std::optional<Results> near = at(step_);
    if (!near) continue;
    std::optional<std::optional<Results>> far;
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      Measured& measured = outputs_[output];
      const std::span<const double> before = truth_.values(output);
      const std::span<const double> after = parts((*near)[output]);
      const bool whole = !is_inexact(truth_.dtype(output));
      const double* further = nullptr;
      for (std::size_t i = 0; i < before.size(); ++i) {
        const double moved = std::abs(after[i] - before[i]);
        if (is_steep(before[i], after[i], whole ? 0 : step_)) {
          if (!far) far = at(16 * step_);
          if (further == nullptr && *far) further = parts((**far)[output]).data();
          if (whole || further == nullptr || !(std::abs(further[i] - before[i]) > 3 * moved)) {
            measured.flags[i] |= Behaviour::jumps;
            continue;
          }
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
