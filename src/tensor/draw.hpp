#pragma once

// The generator, and the distributions made of its bits. All is integer or correctly rounded arithmetic, with no libm,
// so that every processor gives the same bytes. nvcc can compile it; contraction must be off (--fmad=false).

#include <Random123/philox.h>

#include <cstdint>

#include "opvet/detail/minifloat.hpp"

namespace opvet {

/// Names an endless sequence of random 64-bit words. Streams that differ in either number are independent.
struct Stream {
  std::uint64_t seed;
  std::uint64_t id;
};

/// Values are spread evenly from `low` to `high`, and then held within `least` and `most`.
struct Interval {
  double low;
  double high;
  double least;
  double most;
};

/// The first `choices` integers from `start`, in two's complement. 0 choices stand for 2^64.
struct IntegerRange {
  std::uint64_t start;
  std::uint64_t choices;
};

namespace detail {

template <class T>
struct Two {
  T first;
  T second;
};

/// Words 2 * block and 2 * block + 1 of a stream: Philox4x32-10, keyed by the seed, of the counter (block, id).
OPVET_HOST_DEVICE inline Two<std::uint64_t> random_block(Stream stream, std::uint64_t block) {
  using U32 = std::uint32_t;
  const philox4x32_ctr_t counter = {{U32(block), U32(block >> 32), U32(stream.id), U32(stream.id >> 32)}};
  const philox4x32_key_t key = {{U32(stream.seed), U32(stream.seed >> 32)}};
  const philox4x32_ctr_t out = philox4x32(counter, key);
  return {out.v[0] | std::uint64_t{out.v[1]} << 32, out.v[2] | std::uint64_t{out.v[3]} << 32};
}

/// A multiple of 2^-52 in [0, 1), from the top bits of a word.
OPVET_HOST_DEVICE inline double unit_interval(std::uint64_t word) {
  return bit_cast<double>(word >> 12 | std::uint64_t{0x3FF} << 52) - 1;
}

/// The natural logarithm of a positive normal number, to about 1e-10.
OPVET_HOST_DEVICE inline double logarithm(double x) {
  // Split x into 2^k * m, with m between the square roots of 1/2 and 2.
  constexpr std::uint64_t root_half = 0x3FE6A09E667F3BCD;
  const std::uint64_t moved = bit_cast<std::uint64_t>(x) + ((std::uint64_t{0x3FF} << 52) - root_half);
  const double k = bit_cast<double>(moved >> 52 | std::uint64_t{0x433} << 52) - (0x1p52 + 1023);
  const auto m = bit_cast<double>((moved & ((std::uint64_t{1} << 52) - 1)) + root_half);
  const double s = (m - 1) / (m + 1);
  const double z = s * s;
  return k * 0.6931471805599453 + s * (2 + z * (2. / 3 + z * (2. / 5 + z * (2. / 7 + z * (2. / 9 + z * (2. / 11))))));
}

/// Two independent standard normal values, by the Box-Muller transform.
OPVET_HOST_DEVICE inline Two<double> normal_pair(std::uint64_t radius_word, std::uint64_t angle_word) {
  const double radius = __builtin_sqrt(-2 * logarithm(unit_interval(radius_word) + 0x1p-53));
  // Half of an angle within a quarter turn of zero; one more bit mirrors the point into the other half of the circle.
  const double x = (unit_interval(angle_word) - 0.5) * 1.5707963267948966;
  const double z = x * x;
  const double sine = x * (1 - z * (1. / 6 - z * (1. / 120 - z * (1. / 5040 - z * (1. / 362880)))));
  const double cosine = 1 - z * (1. / 2 - z * (1. / 24 - z * (1. / 720 - z * (1. / 40320 - z * (1. / 3628800)))));
  const auto mirrored = bit_cast<double>(bit_cast<std::uint64_t>(radius) ^ angle_word << 63);
  return {mirrored * ((cosine - sine) * (cosine + sine)), radius * (2 * sine * cosine)};
}

/// The point of the interval that the top bits of a word pick.
OPVET_HOST_DEVICE inline double between(std::uint64_t word, Interval interval) {
  const double share = unit_interval(word);
  const double value = interval.low * (1 - share) + interval.high * share;  // The interval's length may overflow.
  const double raised = value > interval.least ? value : interval.least;
  return raised < interval.most ? raised : interval.most;
}

/// An integer below `count`, where 0 stands for 2^64.
OPVET_HOST_DEVICE inline std::uint64_t below(std::uint64_t word, std::uint64_t count) {
  return count == 0 ? word : static_cast<std::uint64_t>(static_cast<unsigned __int128>(word) * count >> 64);
}

OPVET_HOST_DEVICE inline std::uint64_t among(std::uint64_t word, IntegerRange range) {
  return range.start + below(word, range.choices);
}

}  // namespace detail
}  // namespace opvet
