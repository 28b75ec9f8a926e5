#pragma once

#include <cstdint>
#include <span>

#include "tensor/draw.hpp"

namespace opvet {

// Each value depends only on the stream and its position, so a shorter fill is a prefix of a longer one.

/// Starts at word 2 * first_block of the stream.
void fill_bits(Stream stream, std::span<std::uint64_t> out, std::uint64_t first_block = 0);

/// In [0, 1).
void fill_uniform(Stream stream, std::span<double> out);

/// With mean 0 and variance 1.
void fill_normal(Stream stream, std::span<double> out);

/// A fine value takes a word of the stream, and a coarse one half a word, the low half first.
enum class Resolution { coarse, fine };

/// Starts at value number `first`, a multiple of 4.
void fill_interval(Stream stream, std::uint64_t first, const Interval& interval, Resolution resolution,
                   std::span<double> out);

}  // namespace opvet
