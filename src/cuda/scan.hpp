#pragma once

// One thread's share of a comparison. Host and device compile the same text.

#include <cmath>

#include "compare/rule.hpp"
#include "cuda/elements.hpp"
#include "tensor/copy.hpp"
#include "tensor/float_format.hpp"

namespace opvet::gpu {

/// A pair too close to its bound for doubles to call. The exact rule needs kilobytes of stack, which CUDA would reserve
/// for every thread that the device can hold, so the host settles these.
struct Tie {
  Number actual;
  Number expected;
};

/// What a thread has seen: the bits of the largest finite expected part, as a double, or `found_wrong`. The summary of
/// many threads is the largest of theirs.
using Summary = unsigned long long;
inline constexpr Summary found_wrong = ~Summary{0};

/// Starts as zeros.
struct Tally {
  static constexpr Summary capacity = 16384;

  Summary summary;
  Summary tie_count;  ///< May pass the capacity.
  Tie ties[capacity];
};

/// How dense, aligned runs of one dtype are skimmed before any element is judged.
enum class Screen { none, same_bits, float16, bfloat16, float32, float64 };

/// Sixteen bytes are the widest load.
struct alignas(16) Pack {
  std::uint32_t words[4];
};

struct Scan {
  struct Side {
    const std::uint8_t* data;
    Codec codec;
    std::int64_t strides[max_long_axes];
  };

  Side actual;
  Side expected;
  int rank;                           ///< At least 1.
  std::int64_t sizes[max_long_axes];  ///< The fastest axis first.
  std::int64_t first;                 ///< The range of positions to judge. With a screen, `first` starts a Pack.
  std::int64_t end;

  Rule rule;
  Codec coarser;          ///< ULPs are counted in this dtype,
  FiniteRange ulp_range;  ///< and a value that overflows it is within no number of them.

  Screen screen;
  float screen_rtol;  ///< Tighter than the rule by more than float32 can be off.
  float screen_atol;
  Tally* tally;
};

enum class Call { passes, fails, tie };

OPVET_HOST_DEVICE inline double modulus(double real, double imaginary) {
  return imaginary == 0 ? ::fabs(real) : ::hypot(real, imaginary);
}

/// For finite values that are not the same.
OPVET_HOST_DEVICE inline Call call_by_tolerance(Number actual, Number expected, Tolerance tolerance) {
  const double difference = actual.real - expected.real;
  const double error = modulus(difference + (actual.rest - expected.rest), actual.imaginary - expected.imaginary);
  const bool unrounded = actual.imaginary == expected.imaginary && actual.rest == expected.rest &&
                         actual.real - difference == expected.real && expected.real + difference == actual.real;
  if (unrounded && tolerance.rtol == 0) return error <= tolerance.atol ? Call::passes : Call::fails;
  // Taking the rests apart can round the difference of 64-bit integers by much more than its own last place.
  const double rounding = actual.rest == expected.rest ? 0 : ::fabs(difference) * 0x1p-50;
  const double bound = tolerance.atol + tolerance.rtol * modulus(expected.real, expected.imaginary);
  const double doubt = bound * 0x1p-40 + rounding + 0x1p-1022 * (1 + tolerance.rtol);
  if (error < bound - doubt) return Call::passes;
  return error > bound + doubt && error * 0 == 0 ? Call::fails : Call::tie;
}

OPVET_HOST_DEVICE inline bool is_within_ulps(const Scan& scan, double actual, double expected) {
  if (::fmax(actual, expected) >= scan.ulp_range.top || ::fmin(actual, expected) <= scan.ulp_range.bottom) return false;
  const Codec& codec = scan.coarser;
  const std::uint64_t ulps = ulp_distance(encode_float(codec, actual), encode_float(codec, expected), codec.sign_bit);
  return static_cast<double>(ulps) <= scan.rule.tolerance.atol;
}

OPVET_HOST_DEVICE inline Call call_pair(const Scan& scan, Number actual, Number expected, bool same_bits) {
  const bool same = is_same(actual, expected, scan.rule.equal_nan);
  if (scan.rule.kind == Rule::Kind::bitwise) return same && same_bits ? Call::passes : Call::fails;
  if (same) return Call::passes;
  if (!is_finite(actual) || !is_finite(expected)) return Call::fails;
  if (scan.rule.kind == Rule::Kind::tolerance) return call_by_tolerance(actual, expected, scan.rule.tolerance);
  const bool within =
      is_within_ulps(scan, actual.real + actual.rest, expected.real + expected.rest) &&
      (actual.imaginary == expected.imaginary || is_within_ulps(scan, actual.imaginary, expected.imaginary));
  return within ? Call::passes : Call::fails;
}

OPVET_HOST_DEVICE inline void note_tie(Tally& tally, const Tie& tie) {
#ifdef __CUDA_ARCH__
  const Summary slot = atomicAdd(&tally.tie_count, 1);
#else
  const Summary slot = tally.tie_count++;
#endif
  if (slot < Tally::capacity) tally.ties[slot] = tie;
}

OPVET_HOST_DEVICE inline Summary merged(Summary a, Summary b) { return a > b ? a : b; }

OPVET_HOST_DEVICE inline Summary judge_element(const Scan& scan, std::int64_t position) {
  std::int64_t actual_offset = 0;
  std::int64_t expected_offset = 0;
  for (int axis = 0; axis < scan.rank; ++axis) {
    const std::int64_t outer = axis + 1 < scan.rank ? position / scan.sizes[axis] : 0;
    const std::int64_t index = position - outer * scan.sizes[axis];
    actual_offset += index * scan.actual.strides[axis];
    expected_offset += index * scan.expected.strides[axis];
    position = outer;
  }
  const Bits left = load(scan.actual.codec, scan.actual.data, actual_offset);
  const Bits right = load(scan.expected.codec, scan.expected.data, expected_offset);
  const Number actual = decode_number(scan.actual.codec, left);
  const Number expected = decode_number(scan.expected.codec, right);
  const Call call = call_pair(scan, actual, expected, left.real == right.real && left.imaginary == right.imaginary);
  if (call == Call::fails) return found_wrong;
  if (call == Call::tie) note_tie(*scan.tally, {actual, expected});
  return is_finite(expected) ? bit_cast<Summary>(::fmax(::fabs(expected.real), ::fabs(expected.imaginary))) : 0;
}

/// Every `step`th position from `first` to before `end`, or up to the first that is wrong. Kept out of line, so that
/// the screens stay small.
__attribute__((noinline)) OPVET_HOST_DEVICE inline Summary judge_elements(const Scan& scan, std::int64_t first,
                                                                          std::int64_t end, std::int64_t step) {
  Summary summary = 0;
  for (std::int64_t position = first; position < end && summary != found_wrong; position += step) {
    summary = merged(summary, judge_element(scan, position));
  }
  return summary;
}

/// Element `i` of a Pack. What is not finite in float16 comes out as NaN, which no screen passes.
template <Screen Kind>
OPVET_HOST_DEVICE inline auto unpack(const Pack& pack, int i) {
  if constexpr (Kind == Screen::float64) {
    return bit_cast<double>(pack.words[2 * i] | std::uint64_t{pack.words[2 * i + 1]} << 32);
  } else if constexpr (Kind == Screen::float32) {
    return bit_cast<float>(pack.words[i]);
  } else {
    const std::uint32_t high = i % 2 == 0 ? pack.words[i / 2] << 16 : pack.words[i / 2] & 0xFFFF0000;
    if constexpr (Kind == Screen::bfloat16) return bit_cast<float>(high);
    const float value = bit_cast<float>((high & 0x80000000) | (high & 0x7FFF0000) >> 3) * 0x1p112F;
    return (high & 0x7C000000) == 0x7C000000 ? NAN : value;
  }
}

/// True only if every pair surely passes. It raises `largest` to the finite expected magnitudes.
template <Screen Kind, class Real>
OPVET_HOST_DEVICE inline bool passes_screen(const Scan& scan, const Pack& actual, const Pack& expected, Real& largest) {
  bool passes = true;
  if constexpr (Kind == Screen::same_bits) {
    for (int i = 0; i < 4; ++i) passes &= actual.words[i] == expected.words[i];
  } else {
    constexpr int count = Kind == Screen::float64 ? 2 : Kind == Screen::float32 ? 4 : 8;
    for (int i = 0; i < count; ++i) {
      const Real left = unpack<Kind>(actual, i);
      const Real right = unpack<Kind>(expected, i);
      const Real magnitude = std::fabs(right);
      passes &= (left == right) | (std::fabs(left - right) < scan.screen_atol + scan.screen_rtol * magnitude);
      largest = magnitude > largest && magnitude < INFINITY ? magnitude : largest;
    }
  }
  return passes;
}

template <Screen Kind>
OPVET_HOST_DEVICE inline Summary scan_packs(const Scan& scan, std::int64_t thread, std::int64_t threads) {
  const std::int64_t count = sizeof(Pack) / scan.actual.codec.width;
  const std::int64_t packs = scan.end / count;
  std::conditional_t<Kind == Screen::float64, double, float> largest = 0;
  Summary summary = judge_elements(scan, packs * count + thread, scan.end, threads);
  for (std::int64_t i = scan.first / count + thread; i < packs && summary != found_wrong; i += threads) {
    const Pack actual = reinterpret_cast<const Pack*>(scan.actual.data)[i];
    const Pack expected = reinterpret_cast<const Pack*>(scan.expected.data)[i];
    if (passes_screen<Kind>(scan, actual, expected, largest)) continue;
    summary = merged(summary, judge_elements(scan, i * count, (i + 1) * count, 1));
  }
  return merged(summary, bit_cast<Summary>(static_cast<double>(largest)));
}

/// Neighbouring threads read neighbouring memory.
OPVET_HOST_DEVICE inline Summary run_thread(const Scan& scan, std::int64_t thread, std::int64_t threads) {
  // clang-format off
  switch (scan.screen) {
    case Screen::same_bits: return scan_packs<Screen::same_bits>(scan, thread, threads);
    case Screen::float16: return scan_packs<Screen::float16>(scan, thread, threads);
    case Screen::bfloat16: return scan_packs<Screen::bfloat16>(scan, thread, threads);
    case Screen::float32: return scan_packs<Screen::float32>(scan, thread, threads);
    case Screen::float64: return scan_packs<Screen::float64>(scan, thread, threads);
    default: return judge_elements(scan, scan.first + thread, scan.end, threads);
  }
  // clang-format on
}

}  // namespace opvet::gpu
