#include "check/oracle/oracle.hpp"

#include <algorithm>
#include <cmath>

#include "check/numbers.hpp"

namespace opvet::vetting {
namespace {

using enum Family;

/// Arithmetic on these values is exact, so a kernel must break their ties as the reference does.
bool has_exact_ties(Family family) {
  return family == few || family == halfway || family == ones || family == zeros || family == patterns;
}

/// Settles single parts of one output, with whatever has been measured so far.
class Referee {
 public:
  Referee(const Truth& truth, std::size_t output, bool elementwise, const Tensor& actual, const Measured& measured)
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
    if (is_fixed(rule_) || whole_) rounded_ = as_wide(converted(result_, actual.dtype()));
  }

  const DerivedTolerance tolerance;
  const Tensor wide;
  const std::span<const double> got;
  const std::span<const double> want;

  [[nodiscard]] bool derives() const { return derives_; }
  [[nodiscard]] bool is_finite_at(std::size_t i) const { return std::abs(want[i]) <= largest_; }

  [[nodiscard]] double allowed(std::size_t i) const {
    const double size = std::abs(want[i]);
    double given = rule_.atol.value_or(0) + rule_.rtol.value_or(0) * size;
    if (rule_.ulp) given = std::abs(rounded(i) - want[i]) + *rule_.ulp * (whole_ ? 1 : tolerance.ulp(rounded(i)));
    if (rule_.steps)
      given = *rule_.steps * rule_.scale + (whole_ ? tolerance.at(i, 0, measured_) : tolerance.basic(size));
    if (!derives_) return given;
    const double derived = tolerance.at(i, want[i], measured_);
    return is_fixed(rule_) ? std::max(given, derived) : given + derived;
  }

  /// Error over allowed error: above 1 is wrong.
  [[nodiscard]] double share(std::size_t i) const {
    if (is_equal(i)) return 0;
    const double ratio = distance(i) / allowed(i);
    if (ratio <= 1) return ratio;
    return is_excused(i) ? 0 : std::isnan(ratio) ? HUGE_VAL : ratio;
  }

 private:
  [[nodiscard]] double rounded(std::size_t i) const { return static_cast<const double*>(rounded_.data())[i]; }

  [[nodiscard]] bool is_equal(std::size_t i) const {
    if (std::isnan(want[i])) return std::isnan(got[i]) || whole_;
    // The true result does not fit the integer dtype: wrapping and saturating are both fair.
    if (whole_) return distance(i) == 0 || std::abs(rounded(i) - want[i]) > 1;
    // The 8-bit formats saturate in some libraries, and give NaN in others.
    const bool overflows = size_of(actual_.dtype()) == 1 && !is_finite_at(i);
    if (overflows && (std::isnan(got[i]) || got[i] == std::copysign(largest_, want[i]))) return true;
    return got[i] == want[i] || (is_fixed(rule_) && got[i] == rounded(i));
  }

  [[nodiscard]] double distance(std::size_t i) const {
    if (whole_) return static_cast<double>(std::abs(exact_at(actual_, i) - exact_at(result_, i)));
    if (!std::isfinite(want[i])) return NAN;
    // Infinity stands for everything past the largest value.
    if (std::isinf(got[i]) && got[i] * want[i] > 0) return std::max(largest_ - std::abs(want[i]), 0.0);
    return std::abs(got[i] - want[i]);
  }

  [[nodiscard]] bool is_excused(std::size_t i) const {
    const bool finite = std::isfinite(got[i]) && std::isfinite(want[i]);
    if (!finite && is_special_excused(i)) return true;
    if (!derives_) return false;
    if (whole_ && matches_float32(i)) return true;
    const bool strict = has_exact_ties(truth_.of.family) && !truth_.assumed.any_tie;
    // Such as 0/0 in normalising a constant row: no answer is better than another.
    if (!elementwise_ && measured_.has(i, Behaviour::jumps) && (!strict || !std::isfinite(want[i]))) return true;
    if (measured_.least.empty() || (strict && measured_.has(i, Behaviour::tie))) return false;
    if (std::isnan(got[i])) return measured_.has(i, Behaviour::singular);
    const auto margin = [&](double end) { return whole_ || !std::isfinite(end) ? 0 : tolerance.basic(end); };
    if (std::isinf(got[i])) return got[i] > 0 ? measured_.most[i] > largest_ : measured_.least[i] < -largest_;
    return measured_.least[i] != measured_.most[i] && got[i] >= measured_.least[i] - margin(measured_.least[i]) &&
           got[i] <= measured_.most[i] + margin(measured_.most[i]);
  }

  [[nodiscard]] bool matches_float32(std::size_t i) const {
    if (measured_.in_float32.data() == nullptr || std::abs(got[i]) >= 0x1p53) return false;
    return static_cast<const double*>(measured_.in_float32.data())[i] == got[i];
  }

  [[nodiscard]] bool is_special_excused(std::size_t i) const {
    const Family family = truth_.of.family;
    // Formulas that agree on numbers differ on infinity times zero.
    if (family == infinities && (std::isnan(want[i]) || (std::isnan(got[i]) && std::isfinite(want[i])))) return true;
    if (std::isnan(want[i]) && measured_.has(i, Behaviour::ignores_nan)) return true;
    if (measured_.in_float32.data() == nullptr) return false;
    const double narrow = static_cast<const double*>(measured_.in_float32.data())[i];
    if (std::isnan(want[i])) return std::isfinite(narrow) == std::isfinite(got[i]) && !std::isnan(narrow);
    // Overflow on the way to a moderate result from moderate inputs is a fault, even if the reference shares it.
    const bool extreme = !is_finite(family) || family == binades || family == patterns ||
                         !(std::abs(want[i]) < 0x1p64) ||
                         (want[i] != 0 && std::abs(want[i]) < 0x1p-64 && !elementwise_);
    return extreme && !std::isfinite(narrow) && !std::isfinite(got[i]);
  }

  const Truth& truth_;
  const Tensor& result_;
  const Within& rule_;
  const Tensor& actual_;
  const Measured& measured_;
  bool elementwise_;
  bool whole_;
  bool derives_;
  double largest_;
  Tensor rounded_;
};

/// Accepts the parts that are plainly right, and returns the others.
std::vector<std::size_t> screen(const Referee& referee, bool whole, bool fixed, double negligible,
                                Judgement& judgement) {
  std::vector<std::size_t> doubtful;
  double used = 0;
  for (std::size_t i = 0; i < referee.want.size(); ++i) {
    const double error = std::abs(referee.got[i] - referee.want[i]);
    if (error == 0 && (!whole || std::abs(referee.want[i]) < 0x1p53)) continue;
    const double allowed = whole || fixed ? 0 : referee.tolerance.basic(referee.want[i]);
    if (!(error < allowed * negligible)) {
      doubtful.push_back(i);
    } else if (error > used * allowed) {
      used = error / allowed;
    }
  }
  judgement.used = used;
  return doubtful;
}

}  // namespace

bool is_fixed(const Within& rule) { return (rule.rtol && rule.atol) || rule.ulp || rule.steps; }

Oracle::Oracle(const Problem& problem, const Assumptions& assumed, const Case& of, Inputs inputs,
               Elementwise& elementwise)
    : truth(problem, assumed, of, std::move(inputs)), elementwise_(elementwise), conditioning_(truth) {}

Judgement Oracle::judge(std::size_t output, const Tensor& actual, double negligible) {
  // The first estimates are rough, so they accept only with room to spare.
  negligible = std::clamp(negligible, 0.1, 0.6);
  const bool whole = !is_inexact(actual.dtype());
  const Referee referee(truth, output, elementwise_(output), actual, conditioning_[output]);
  Judgement judgement;
  for (std::size_t i = 0; i < referee.want.size(); ++i) {
    judgement.finite += referee.is_finite_at(i) && !truth.is_unused(output, i) ? 1 : 0;
  }
  std::vector<std::size_t>& open = judgement.wrong;
  open = screen(referee, whole, is_fixed(truth.output(output).rule), negligible, judgement);
  const bool nudgeable = std::ranges::any_of(truth.inputs.values, is_inexact, &Tensor::dtype);
  for (const auto level : {Conditioning::none, Conditioning::glance, Conditioning::study, Conditioning::last_word}) {
    if (open.empty()) break;
    const auto special = [&](std::size_t i) { return !std::isfinite(referee.got[i] - referee.want[i]); };
    const bool may_help = referee.derives() ? nudgeable || !whole : std::ranges::any_of(open, special);
    if (may_help) conditioning_.measure(level, referee.tolerance.rounding_distance());
    const double enough = level < Conditioning::study ? negligible : 1;
    std::erase_if(open, [&](std::size_t i) {
      const double share = referee.share(i);
      if (share <= enough) judgement.used = std::max(judgement.used, share);
      return share <= enough;
    });
  }
  if (!open.empty()) {
    judgement.worst = std::ranges::max(open, {}, [&](std::size_t i) { return referee.share(i); });
    judgement.worst_allowed = referee.allowed(judgement.worst);
  }
  return judgement;
}

}  // namespace opvet::vetting
