#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "opvet/dtype.hpp"

namespace opvet::vetting {

/// What memory holds that the kernel has no business reading. NaN spreads through sums, but a maximum ignores it;
/// a huge number wins a maximum, but not a minimum.
enum class Poison : std::uint8_t { nan, huge, huge_negative, zero };

/// One element's bytes.
class Filler {
 public:
  /// Integers get small numbers, so that a kernel that indexes with one lands in a guard page and can be reported.
  Filler(Poison poison, DType dtype);

  /// Every byte the same.
  Filler(std::byte every, DType dtype);

  /// The span holds whole elements.
  void fill(std::span<std::byte> bytes) const;

  /// The offset of the first element that holds something else, or the span's size.
  [[nodiscard]] std::size_t find_other(std::span<const std::byte> bytes) const;

  [[nodiscard]] bool is_at(const std::byte* element) const;
  [[nodiscard]] const std::byte* data() const { return bytes_.data(); }

 private:
  alignas(16) std::array<std::byte, 16> bytes_{};
  std::size_t width_;
};

/// Poisons what the kernel allocates for itself, such as the result of `torch.empty`, where the allocator is glibc's.
class HeapPoison {
 public:
  HeapPoison() = default;
  HeapPoison(const HeapPoison&) = delete;
  HeapPoison& operator=(const HeapPoison&) = delete;
  ~HeapPoison();

  /// Fresh blocks hold this byte from now on.
  void set(std::byte every);

  /// NaN or -1 for `Poison::nan`, and zeros for any other.
  [[nodiscard]] static std::byte byte_of(Poison poison) { return std::byte(poison == Poison::nan ? 0xFF : 0); }

 private:
  bool on_ = false;
};

}  // namespace opvet::vetting
