#pragma once

// One thread's share of filling a tensor with random values. Host and device compile the same text.

#include "cuda/elements.hpp"
#include "tensor/draw.hpp"

namespace opvet::gpu {

struct Draw {
  std::uint8_t* data;
  Codec codec;
  std::int64_t count;  ///< A complex element counts twice.
  std::uint64_t seed;
  Interval interval;  ///< For floats.
  IntegerRange integers;
};

OPVET_HOST_DEVICE inline std::uint64_t draw_bits(const Draw& draw, std::int64_t position) {
  const bool whole = draw.codec.real <= DType::uint64;
  const bool halves = !whole && draw.codec.width < 8;
  const std::int64_t number = halves ? position / 2 : position;
  const detail::Two<std::uint64_t> block = detail::random_block({draw.seed, 0}, number / 2);
  std::uint64_t word = number % 2 == 0 ? block.first : block.second;
  if (whole) return detail::among(word, draw.integers);
  if (halves) word = position % 2 == 0 ? word << 32 : word >> 32 << 32;
  return encode_float(draw.codec, detail::between(word, draw.interval));
}

OPVET_HOST_DEVICE inline void run_thread(const Draw& draw, std::int64_t thread, std::int64_t threads) {
  for (std::int64_t position = thread; position < draw.count; position += threads) {
    const std::uint64_t bits = draw_bits(draw, position);
    std::uint8_t* at = draw.data + position * draw.codec.width;
    for (int i = 0; i < draw.codec.width; ++i) at[i] = static_cast<std::uint8_t>(bits >> 8 * i);
  }
}

}  // namespace opvet::gpu
