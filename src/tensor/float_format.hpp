#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "opvet/dtype.hpp"

namespace opvet {

/// The values that a float dtype holds.
struct FloatFormat {
  int mantissa_bits;
  int min_exponent;  ///< Of the smallest normal value.
  double largest;

  /// The gap between 1 and the next value.
  [[nodiscard]] double epsilon() const { return std::ldexp(1.0, -mantissa_bits); }

  /// The gap between the values around a finite number.
  [[nodiscard]] double spacing_at(double value) const {
    return std::ldexp(1.0, (value == 0 ? min_exponent : std::max(std::ilogb(value), min_exponent)) - mantissa_bits);
  }
};

/// For a complex dtype, the format of its parts. Integers and booleans count as float64.
[[nodiscard]] inline FloatFormat float_format(DType dtype) {
  return visit(dtype, []<class T>(std::type_identity<T>) -> FloatFormat {
    if constexpr (requires { T::format(); }) {
      constexpr detail::Minifloat format = T::format();
      return {format.mantissa_bits, (format.mantissa_bits > 0 ? 1 : 0) - format.bias,
              detail::decode(format, format.largest())};
    } else {
      constexpr bool single = dtype_of<T> == DType::float32 || dtype_of<T> == DType::complex64;
      using Limits = std::numeric_limits<std::conditional_t<single, float, double>>;
      return {Limits::digits - 1, Limits::min_exponent - 1, Limits::max()};
    }
  });
}

}  // namespace opvet
