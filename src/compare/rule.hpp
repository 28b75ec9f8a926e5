#pragma once

#include <string>

#include "compare/element.hpp"
#include "opvet/compare.hpp"

namespace opvet {

/// What the options come to for one pair of dtypes.
struct Rule {
  enum class Kind { tolerance, ulp, bitwise };

  Kind kind = Kind::tolerance;
  Tolerance tolerance;  ///< Under `ulp`, atol is the bound in ULPs. Under `bitwise` both are 0.
  bool equal_nan = false;
  bool default_atol = false;  ///< The user did not choose how far from zero is still zero.
  double step = 0;            ///< The size of a quantization step, if the bound was given in steps.
};

/// Throws std::invalid_argument for options that are out of range or contradict each other.
void validate(const CompareOptions& options);

[[nodiscard]] Rule rule_for(const CompareOptions& options, DType actual, DType expected);

/// A default atol suits values near 1. This is the rule for expected values of which the largest is given, if the
/// default would take zeros for them.
[[nodiscard]] std::optional<Rule> rule_on_scale(const Rule& rule, DType dtype, double largest);

[[nodiscard]] bool has_infinite_tolerance(const CompareOptions& options);

/// The one whose rounding errors are larger. A float is coarser than an integer.
[[nodiscard]] DType coarser(DType a, DType b);

/// "rtol 0.001, atol 1e-05".
[[nodiscard]] std::string describe(const Rule& rule);

}  // namespace opvet
