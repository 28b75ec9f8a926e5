#include "compare/rule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "tensor/convert.hpp"
#include "tensor/float_format.hpp"

namespace opvet {
namespace {

constexpr double largest = std::numeric_limits<double>::max();

/// PyTorch's, for the dtypes for which it has any.
Tolerance default_tolerance(DType dtype) {
  // clang-format off
  switch (real_dtype(dtype)) {
    case DType::float16: return {1e-3, 1e-5};
    case DType::bfloat16: return {1.6e-2, 1e-5};
    case DType::float32: return {1.3e-6, 1e-5};
    case DType::float64: return {1e-7, 1e-7};
    default: return {};
  }
  // clang-format on
}

void require_not_negative(std::string_view option, std::optional<double> value) {
  if (value && !(*value >= 0))
    throw std::invalid_argument(fmt::format("{} must be 0 or more, but got {}", option, *value));
}

Rule steps_rule(const CompareOptions& options, DType dtype) {
  if (!is_inexact(dtype)) return {.tolerance = {0, std::min(*options.steps, largest)}, .step = 1};
  if (!options.scale) throw std::invalid_argument(fmt::format("steps needs a scale for {} values", name(dtype)));
  // Each side was rounded when it was multiplied by the scale, which must not count as a part of a step.
  const double rounding = float_format(dtype).epsilon() * (real_dtype(dtype) < DType::float32 ? 1 : 2);
  const double atol = std::min(*options.steps * *options.scale * (1 + rounding), largest);
  return {
      .tolerance = {*options.steps > 0 ? rounding : 0, atol}, .equal_nan = options.equal_nan, .step = *options.scale};
}

}  // namespace

void validate(const CompareOptions& options) {
  require_not_negative("rtol", options.rtol);
  require_not_negative("atol", options.atol);
  require_not_negative("steps", options.steps);
  if (options.ulp && (*options.ulp < 0 || *options.ulp >= std::int64_t{1} << 53)) {
    throw std::invalid_argument(fmt::format("ulp must be from 0 to 2^53 - 1, but got {}", *options.ulp));
  }
  if (options.scale && !(*options.scale > 0 && *options.scale <= largest)) {
    throw std::invalid_argument(fmt::format("scale must be positive and finite, but got {}", *options.scale));
  }
  if (options.scale && !options.steps) throw std::invalid_argument("scale is the size of a step, so it needs steps");
  if ((options.rtol || options.atol) + options.ulp.has_value() + options.bitwise + options.steps.has_value() > 1) {
    throw std::invalid_argument("give only one rule: rtol and atol, ulp, bitwise, or steps");
  }
}

DType coarser(DType a, DType b) {
  if (a == b || !is_inexact(b)) return a;
  if (!is_inexact(a)) return b;
  return float_format(a).mantissa_bits <= float_format(b).mantissa_bits ? a : b;
}

Rule rule_for(const CompareOptions& options, DType actual, DType expected) {
  const DType dtype = coarser(actual, expected);
  if (options.steps) return steps_rule(options, dtype);
  Rule rule{.equal_nan = options.equal_nan};
  if (options.bitwise) {
    if (actual != expected) {
      throw std::invalid_argument(
          fmt::format("bitwise needs one dtype, but got {} and {}", name(actual), name(expected)));
    }
    rule.kind = Rule::Kind::bitwise;
  } else if (options.ulp) {
    rule.kind = is_inexact(dtype) ? Rule::Kind::ulp : Rule::Kind::tolerance;
    rule.tolerance.atol = static_cast<double>(*options.ulp);
  } else if (is_float(dtype) && size_of(dtype) == 1 && !options.rtol && !options.atol) {
    // One ULP of e2m1 or e8m0 is a third of the value or more: no rounding error, but another answer.
    rule.kind = Rule::Kind::ulp;
    rule.tolerance.atol = float_format(dtype).mantissa_bits > 1 ? 1 : 0;
    rule.default_atol = true;
  } else {
    const Tolerance usual = default_tolerance(dtype);
    rule.tolerance = {std::min(options.rtol.value_or(usual.rtol), largest),
                      std::min(options.atol.value_or(usual.atol), largest)};
    rule.default_atol = !options.atol;
  }
  return rule;
}

std::optional<Rule> rule_on_scale(const Rule& rule, DType dtype, double largest) {
  if (!rule.default_atol || rule.tolerance.atol == 0) return std::nullopt;
  const bool in_ulps = rule.kind == Rule::Kind::ulp;
  if (!in_ulps && largest * std::max(1 - rule.tolerance.rtol, 0.5) > rule.tolerance.atol) return std::nullopt;
  const double step = float_format(dtype).spacing_at(0);
  if (in_ulps && largest > step) return std::nullopt;
  Rule scaled = rule;
  // Among the subnormals, one rounding is a whole step.
  scaled.tolerance.atol = in_ulps ? 0 : std::max(rule.tolerance.atol * largest, largest > 4 * step ? step : 0);
  return scaled;
}

bool has_infinite_tolerance(const CompareOptions& options) {
  return std::isinf(options.rtol.value_or(0) + options.atol.value_or(0) + options.steps.value_or(0));
}

std::string describe(const Rule& rule) {
  const auto [rtol, atol] = rule.tolerance;
  if (rule.kind == Rule::Kind::bitwise) return "the same bits";
  if (rule.kind == Rule::Kind::ulp) return fmt::format("{} ULP", atol);
  if (rule.step > 0) return fmt::format("{:.4g} x a step of {:.6g}", atol / rule.step / (1 + rtol), rule.step);
  return rtol == 0 && atol == 0 ? "equal values" : fmt::format("rtol {:.6g}, atol {:.6g}", rtol, atol);
}

}  // namespace opvet
