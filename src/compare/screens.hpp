#pragma once

// Vector loops that pass most blocks of equal dtype in one reading, without converting them.

#include <cstddef>
#include <cstdint>

#include "compare/element.hpp"
#include "opvet/dtype.hpp"

namespace opvet {

/// True only if every pair is finite and within the tolerance, as far as float32 arithmetic can tell (float64 for
/// float64). The dtype is float16, bfloat16, float32 or float64. False decides nothing.
[[nodiscard]] bool screen_floats(const void* actual, const void* expected, DType dtype, std::size_t count,
                                 Tolerance tolerance);

/// True only if no pair of one-byte floats is further apart than `ulps` and all are finite.
[[nodiscard]] bool screen_bytes(const void* actual, const void* expected, detail::Minifloat format, std::size_t count,
                                std::uint8_t ulps);

}  // namespace opvet
