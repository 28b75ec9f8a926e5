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

/// The numbers strictly between these round to a finite value of a dtype.
struct FiniteRange {
  double bottom;
  double top;
};

[[nodiscard]] inline FiniteRange finite_range(DType dtype) {
  const FloatFormat format = float_format(dtype);
  const double top = format.largest + format.spacing_at(format.largest) / 2;
  return {dtype == DType::float8_e8m0fnu ? format.spacing_at(0) / 2 : -top, top};
}

/// The encoding of a float narrower than float32, and zeros for any other dtype.
[[nodiscard]] inline detail::Minifloat minifloat_of(DType dtype) {
  return visit(dtype, []<class T>(std::type_identity<T>) -> detail::Minifloat {
    if constexpr (requires { T::format(); }) return T::format();
    return {};
  });
}

/// Of a real dtype.
[[nodiscard]] inline std::uint64_t sign_bit_of(DType dtype) {
  const std::size_t width = size_of(dtype);
  return is_float(dtype) && width < 4 ? minifloat_of(dtype).sign_bit() : std::uint64_t{1} << (8 * width - 1);
}

}  // namespace opvet
