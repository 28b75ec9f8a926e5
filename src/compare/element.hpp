#pragma once

// The exact rule for one element. It needs no libm and nvcc can compile it; vector code only screens ahead of it.

#include <cstdint>

#include "compare/dyadic.hpp"

namespace opvet {

/// Both are finite and not negative.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
};

/// An element of any dtype, exactly: (real + rest) + i * imaginary. Only 64-bit integers need the rest.
struct Number {
  double real = 0;
  double imaginary = 0;
  double rest = 0;
};

template <class Integer>
OPVET_HOST_DEVICE inline Number integer_number(Integer value) {
  const auto rounded = static_cast<double>(value);
  const Integer rest = rounded >= 0x1p53 || rounded <= -0x1p53 ? value & 0x7FF : 0;
  return {static_cast<double>(value - rest), 0, static_cast<double>(rest)};
}

OPVET_HOST_DEVICE inline bool is_nan(Number x) { return __builtin_isnan(x.real) || __builtin_isnan(x.imaginary); }
OPVET_HOST_DEVICE inline bool is_finite(Number x) { return x.real * 0 == 0 && x.imaginary * 0 == 0; }

/// Equal values pass under any tolerance. So infinities must match, and -0 equals +0.
OPVET_HOST_DEVICE inline bool is_same(Number actual, Number expected, bool equal_nan) {
  return (actual.real == expected.real && actual.imaginary == expected.imaginary && actual.rest == expected.rest) ||
         (equal_nan && is_nan(actual) && is_nan(expected));
}

namespace detail {

OPVET_HOST_DEVICE inline bool is_real_close(Number actual, Number expected, Tolerance tolerance) {
  // A difference right on an absolute bound is common, and is usually exact in a double.
  const double difference = actual.real - expected.real;
  if (tolerance.rtol == 0 && actual.rest == expected.rest && actual.real - difference == expected.real &&
      expected.real + difference == actual.real) {
    return difference <= tolerance.atol && -difference <= tolerance.atol;
  }
  using Exact = Dyadic<2>;
  Exact wanted = Exact(expected.real) + Exact(expected.rest);
  Exact error = Exact(actual.real) + Exact(actual.rest) - wanted;
  return !(error.drop_sign() - Exact(tolerance.atol) - Exact(tolerance.rtol) * wanted.drop_sign()).is_positive();
}

/// With D and M the squared moduli of the error and the expected value, sqrt(D) <= atol + rtol * sqrt(M) is squared
/// twice to lose the roots.
OPVET_HOST_DEVICE inline bool is_complex_close(Number actual, Number expected, Tolerance tolerance) {
  using Exact = Dyadic<8>;
  const auto square = [](const Exact& x) { return x * x; };
  const Exact real = Exact(expected.real) + Exact(expected.rest);
  const Exact absolute = square(Exact(tolerance.atol));
  const Exact relative = square(Exact(tolerance.rtol)) * (square(real) + square(Exact(expected.imaginary)));
  const Exact excess = square(Exact(actual.real) + Exact(actual.rest) - real) +
                       square(Exact(actual.imaginary) - Exact(expected.imaginary)) - absolute - relative;
  return !excess.is_positive() || !(square(excess) - Exact(4) * absolute * relative).is_positive();
}

}  // namespace detail

/// |actual - expected| <= atol + rtol * |expected|, with nothing rounded.
OPVET_HOST_DEVICE inline bool is_close(Number actual, Number expected, Tolerance tolerance, bool equal_nan) {
  if (is_same(actual, expected, equal_nan)) return true;
  if (!is_finite(actual) || !is_finite(expected)) return false;
  return actual.imaginary == 0 && expected.imaginary == 0 ? detail::is_real_close(actual, expected, tolerance)
                                                          : detail::is_complex_close(actual, expected, tolerance);
}

/// How many representable values lie between two finite floats, given as bit patterns, counting one of the two.
template <class Bits>
OPVET_HOST_DEVICE inline Bits ulp_distance(Bits actual, Bits expected, Bits sign_bit) {
  const Bits a = actual & (sign_bit - 1);
  const Bits e = expected & (sign_bit - 1);
  const Bits gap = (a > e ? a : e) - (a > e ? e : a);
  return ((actual ^ expected) & sign_bit) != 0 ? a + e : gap;
}

}  // namespace opvet
