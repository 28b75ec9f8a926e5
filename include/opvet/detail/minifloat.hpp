#pragma once

// Exact conversions for the formats narrower than float32. Free of libm, so that host and device code can share them.

#include <cstdint>

#ifdef __CUDACC__
#define OPVET_HOST_DEVICE __host__ __device__
#else
#define OPVET_HOST_DEVICE
#endif

namespace opvet::detail {

template <class To, class From>
OPVET_HOST_DEVICE inline To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof(To));
  return to;
}

/// 2^exponent, within the normal range of double.
OPVET_HOST_DEVICE inline double power_of_two(int exponent) {
  return bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

/// How a format spells what is not a finite number.
enum class Specials : std::uint8_t {
  ieee,           ///< The top exponent holds the infinities and NaNs.
  all_ones,       ///< No infinity; NaN has every exponent and mantissa bit set.
  negative_zero,  ///< No infinity; NaN takes the place of -0.
  none,           ///< Every pattern is finite.
};

/// A format with no mantissa (e8m0) also has no sign and no zero.
struct Minifloat {
  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;

  [[nodiscard]] OPVET_HOST_DEVICE constexpr std::uint32_t sign_bit() const {
    return 1U << (exponent_bits + mantissa_bits);
  }

  /// The pattern of the largest finite value.
  [[nodiscard]] OPVET_HOST_DEVICE constexpr std::uint32_t largest() const {
    if (specials == Specials::ieee) return sign_bit() - (1U << mantissa_bits) - 1;
    return sign_bit() - (specials == Specials::all_ones ? 2 : 1);
  }
};

OPVET_HOST_DEVICE inline double decode(Minifloat format, std::uint32_t bits) {
  const std::uint32_t magnitude = bits & (format.sign_bit() - 1);
  const bool negative = (bits & format.sign_bit()) != 0;
  const auto nan = bit_cast<double>(std::uint64_t{0x7FF8} << 48);
  double value = 0;
  if (magnitude > format.largest()) {
    if (format.specials != Specials::ieee || magnitude != format.largest() + 1) return nan;
    value = bit_cast<double>(std::uint64_t{0x7FF0} << 48);
  } else if (format.specials == Specials::negative_zero && negative && magnitude == 0) {
    return nan;
  } else {
    const int exponent = static_cast<int>(magnitude >> format.mantissa_bits);
    const std::uint32_t one = 1U << format.mantissa_bits;
    const bool subnormal = exponent == 0 && format.mantissa_bits > 0;
    const std::uint32_t significand = (magnitude & (one - 1)) | (subnormal ? 0 : one);
    value = significand * power_of_two(exponent + (subnormal ? 1 : 0) - format.bias - format.mantissa_bits);
  }
  return negative ? -value : value;
}

/// Rounds once, to nearest with ties to even. What is too large becomes infinity, else NaN, else the largest value.
OPVET_HOST_DEVICE inline std::uint32_t encode(Minifloat format, double value) {
  const auto bits = bit_cast<std::uint64_t>(value);
  const std::uint32_t sign = bits >> 63 != 0 ? format.sign_bit() : 0;
  const std::uint64_t magnitude = bits & ~(std::uint64_t{1} << 63);
  const std::uint32_t beyond = format.largest() + (format.specials == Specials::none ? 0 : 1);
  if (magnitude > std::uint64_t{0x7FF0} << 48)
    return format.specials == Specials::ieee ? format.sign_bit() - 1 : beyond;
  if (format.mantissa_bits == 0 && (sign != 0 || magnitude == 0)) return beyond;

  const int lowest = format.mantissa_bits == 0 ? 0 : 1;
  const int exponent = static_cast<int>(magnitude >> 52) - 1023 + format.bias;
  const int shift = 52 - format.mantissa_bits + (exponent < lowest ? lowest - exponent : 0);
  std::uint64_t rounded = 0;
  if (shift < 54) {
    const std::uint64_t significand = (magnitude & ((std::uint64_t{1} << 52) - 1)) | std::uint64_t{1} << 52;
    rounded = (significand + (std::uint64_t{1} << (shift - 1)) - 1 + ((significand >> shift) & 1)) >> shift;
  }
  // The significand's leading one carries into the exponent field.
  std::int64_t pattern = std::int64_t{(exponent < lowest ? lowest : exponent) - 1} * (1 << format.mantissa_bits) +
                         static_cast<std::int64_t>(rounded);
  if (pattern < 0) pattern = 0;
  if (pattern > format.largest()) return beyond | sign;
  if (pattern == 0 && format.specials == Specials::negative_zero) return 0;
  return static_cast<std::uint32_t>(pattern) | sign;
}

}  // namespace opvet::detail
