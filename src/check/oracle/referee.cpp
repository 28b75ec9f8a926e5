#include "check/oracle/referee.hpp"

#include <algorithm>
#include <cmath>

#include "check/problem/numbers.hpp"

namespace opvet::vetting {

using enum Family;

Referee::Referee(const Truth& truth, std::size_t output, bool elementwise, const Tensor& actual,
                 const Measured& measured)
    : tolerance(truth, output, elementwise),
      wide(as_wide(actual)),
      got(parts(wide)),
      want(truth.values(output)),
      truth_(truth),
      result_(truth.result(output)),
      rule_(truth.output(output).rule),
      actual_(actual),
      measured_(measured),
      elementwise_(elementwise),
      whole_(!is_inexact(actual.dtype())),
      derives_(!is_fixed(rule_) || (rule_.atol > 0.0 && is_scaled_up(truth.of.family))),
      largest_(float_format(actual.dtype()).largest) {
  spreads_nan_ = !elementwise && !is_finite(truth.of.family) &&
                 std::ranges::any_of(want, [](double value) { return std::isnan(value); });
  if (is_fixed(rule_) || whole_) rounded_ = as_wide(converted(result_, actual.dtype()));
}

double Referee::allowed(std::size_t i) const {
  const double size = std::abs(want[i]);
  double given = rule_.atol.value_or(0) + rule_.rtol.value_or(0) * size;
  if (rule_.ulp) given = std::abs(rounded(i) - want[i]) + *rule_.ulp * (whole_ ? 1 : tolerance.ulp(rounded(i)));
  if (rule_.steps)
    given = *rule_.steps * rule_.scale + (whole_ ? tolerance.at(i, 0, measured_) : tolerance.basic(size));
  if (!derives_) return given;
  const double derived = tolerance.at(i, want[i], measured_);
  return is_fixed(rule_) ? std::max(given, derived) : given + derived;
}

double Referee::share(std::size_t i) const {
  if (is_equal(i)) return 0;
  const double ratio = distance(i) / allowed(i);
  if (ratio <= 1) return ratio;
  return is_excused(i) ? 0 : std::isnan(ratio) ? HUGE_VAL : ratio;
}

bool Referee::is_equal(std::size_t i) const {
  if (std::isnan(want[i])) return std::isnan(got[i]) || whole_;
  // The true result does not fit the integer dtype: wrapping and saturating are both fair.
  if (whole_) return distance(i) == 0 || std::abs(rounded(i) - want[i]) > 1;
  // The 8-bit formats saturate in some libraries, and give NaN in others.
  const bool overflows = size_of(actual_.dtype()) == 1 && !is_finite_at(i);
  if (overflows && (std::isnan(got[i]) || got[i] == std::copysign(largest_, want[i]))) return true;
  return got[i] == want[i] || (is_fixed(rule_) && got[i] == rounded(i));
}

double Referee::distance(std::size_t i) const {
  if (whole_) return static_cast<double>(std::abs(exact_at(actual_, i) - exact_at(result_, i)));
  if (!std::isfinite(want[i])) return NAN;
  // Infinity stands for everything past the largest value.
  if (std::isinf(got[i]) && got[i] * want[i] > 0) return std::max(largest_ - std::abs(want[i]), 0.0);
  return std::abs(got[i] - want[i]);
}

bool Referee::is_excused(std::size_t i) const {
  const bool finite = std::isfinite(got[i]) && std::isfinite(want[i]);
  if (!finite && is_special_excused(i)) return true;
  if (!derives_) return false;
  if (whole_ && matches_float32(i)) return true;
  const bool strict = has_exact_ties(truth_);
  // Such as 0/0 in normalising a constant row: no answer is better than another. But a number must stay one.
  if (!elementwise_ && measured_.has(i, Behaviour::jumps) && (!std::isfinite(want[i]) || (finite && !strict))) {
    return true;
  }
  if (measured_.least.empty() || (strict && measured_.has(i, Behaviour::tie))) return false;
  if (std::isnan(got[i])) return measured_.has(i, Behaviour::singular);
  const double width = measured_.most[i] - measured_.least[i];
  const bool mixed = !elementwise_ && !whole_;
  const double smooth_width = 6 * tolerance.rounding_distance() * std::abs(want[i]);
  // The other terms cover a well-conditioned result. This would only let it hide a narrow accumulator.
  if (mixed && finite && width <= smooth_width && !measured_.has(i, Behaviour::jumps)) return false;
  // Where rounding decides which of many terms wins, a few draws do not span all the outcomes.
  const bool chaotic = mixed && !strict &&
                       width > 16 * tolerance.rounding_distance() * std::max(std::abs(want[i]), measured_.typical_size);
  const auto margin = [&](double end) {
    return whole_ || !std::isfinite(end) ? 0 : tolerance.basic(end) + (chaotic ? width : 0);
  };
  if (std::isinf(got[i])) return got[i] > 0 ? measured_.most[i] > largest_ : measured_.least[i] < -largest_;
  return measured_.least[i] != measured_.most[i] && got[i] >= measured_.least[i] - margin(measured_.least[i]) &&
         got[i] <= measured_.most[i] + margin(measured_.most[i]);
}

bool Referee::matches_float32(std::size_t i) const {
  if (measured_.in_float32.data() == nullptr || std::abs(got[i]) >= 0x1p53) return false;
  return static_cast<const double*>(measured_.in_float32.data())[i] == got[i];
}

bool Referee::is_special_excused(std::size_t i) const {
  const Family family = truth_.of.family;
  // Formulas that agree on numbers differ on infinity times zero.
  if (family == infinities && (std::isnan(want[i]) || (std::isnan(got[i]) && std::isfinite(want[i])))) return true;
  if (std::isnan(want[i]) && measured_.has(i, Behaviour::ignores_nan)) return true;
  if (spreads_nan_ && std::isnan(got[i])) return true;
  if (measured_.in_float32.data() == nullptr) return false;
  const double narrow = static_cast<const double*>(measured_.in_float32.data())[i];
  if (std::isnan(want[i])) return std::isfinite(narrow) == std::isfinite(got[i]) && !std::isnan(narrow);
  // Overflow on the way to a moderate result from moderate inputs is a fault, even if the reference shares it.
  const bool extreme = !is_finite(family) || family == binades || family == patterns || !(std::abs(want[i]) < 0x1p64) ||
                       (want[i] != 0 && std::abs(want[i]) < 0x1p-64 && !elementwise_);
  const bool undefined = std::isnan(narrow) && measured_.has(i, Behaviour::jumps);
  return (extreme || undefined) && !std::isfinite(narrow) && !std::isfinite(got[i]);
}

}  // namespace opvet::vetting
