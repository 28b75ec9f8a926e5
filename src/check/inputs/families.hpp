#pragma once

#include <cstdint>
#include <optional>

#include "check/plan/case.hpp"
#include "check/plan/dice.hpp"

namespace opvet::vetting {

/// How far apart in magnitude the values of one tensor may be. Honest kernels overflow or cancel in their
/// intermediates when several inputs, or several terms of a sum, are wildly different.
enum class Magnitudes { close, moderate, all };

/// One input to draw.
struct Draw {
  Family family;
  Shape shape;
  DType dtype;
  std::optional<long double> low;   ///< Inclusive.
  std::optional<long double> high;  ///< Exclusive.
  bool nonzero = false;
  Magnitudes magnitudes = Magnitudes::close;
  bool special = false;            ///< This input gets the family's NaN or infinities.
  bool far_out = false;            ///< Offsets, constants and large values of one sign are much larger still.
  int halfway_bits = 0;            ///< Halfway values lie between numbers with so many mantissa bits; 0: integers.
  std::int64_t first_pattern = 0;  ///< For the family of all patterns: element i holds pattern
  int pattern_shift = 0;           ///< (first_pattern + i) >> pattern_shift, if the dtype is narrow enough.
};

/// Throws Misuse when the dtype has no value in the range.
[[nodiscard]] Tensor draw_floats(const Draw& draw, Dice& dice);
[[nodiscard]] Tensor draw_integers(const Draw& draw, Dice& dice);

/// Consecutive bit patterns of an 8- or 16-bit dtype.
[[nodiscard]] Tensor bit_patterns(const Draw& draw);

}  // namespace opvet::vetting
