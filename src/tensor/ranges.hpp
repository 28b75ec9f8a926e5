#pragma once

// What the bounds of GenerateOptions come to in one dtype. Both throw std::invalid_argument if no value is within them.

#include "opvet/generate.hpp"
#include "tensor/draw.hpp"

namespace opvet {

[[nodiscard]] Interval float_interval(const GenerateOptions& options, DType dtype);

/// For integers and booleans.
[[nodiscard]] IntegerRange integer_range(const GenerateOptions& options, DType dtype);

}  // namespace opvet
