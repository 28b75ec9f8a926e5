#pragma once

#include <array>
#include <cstdint>
#include <iterator>

#include "tensor/random.hpp"

namespace opvet::vetting {

/// Single draws, for planning. Tensors are filled from streams of their own.
class Dice {
 public:
  explicit Dice(Stream stream) : stream_{stream.seed, stream.id << 24} {}

  std::uint64_t bits() {
    if (next_ == words_.size()) {
      fill_bits(stream_, words_);
      ++stream_.id;
      next_ = 0;
    }
    return words_[next_++];
  }

  /// From 0 to `count` - 1.
  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(bits() % count); }
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }
  bool flip() { return below(2) == 1; }
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  auto pick(const auto& choices) { return choices[below(std::ssize(choices))]; }

  /// A stream that no other draw of these dice shares.
  Stream stream() { return {bits(), 0}; }

 private:
  Stream stream_;
  std::array<std::uint64_t, 16> words_{};
  std::size_t next_ = words_.size();
};

}  // namespace opvet::vetting
