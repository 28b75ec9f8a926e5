#pragma once

#include "compare/rule.hpp"

namespace opvet {

/// With enough digits to tell it from its neighbours in the dtype.
[[nodiscard]] std::string number_text(Number number, DType dtype);

/// The `values` finding, less its subject, for a pair of which some element breaks the rule.
[[nodiscard]] Finding diagnose(const TensorView& actual, const TensorView& expected, const Rule& rule,
                               const CompareOptions& options);

}  // namespace opvet
