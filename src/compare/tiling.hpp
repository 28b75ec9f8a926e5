#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "opvet/tensor.hpp"
#include "tensor/copy.hpp"

namespace opvet {

/// A box of a tensor. Its axes are the Tiling's, and its elements are numbered in row-major order over them.
struct Tile {
  std::array<std::int64_t, max_long_axes> origin;
  std::array<std::int64_t, max_long_axes> extent;
  std::size_t size;
};

/// Cuts two non-empty tensors of one shape into boxes that fit the cache and hold long runs of both sides' memory. The
/// cut depends on the layouts only, never on the number of threads.
class Tiling {
 public:
  struct Axis {
    std::size_t number;  ///< In the tensors' shape.
    std::int64_t size;
    std::int64_t extent;      ///< Of a tile that is not at the edge.
    std::int64_t index_step;  ///< Its stride in the row-major numbering of the whole tensor.
  };

  Tiling(const TensorView& actual, const TensorView& expected);

  /// Those longer than 1, the slowest in memory first.
  [[nodiscard]] std::span<const Axis> axes() const { return axes_; }
  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] Tile tile(std::int64_t number) const;

 private:
  void order_like(const TensorView& view);
  void grow_tile(std::int64_t limit);

  std::vector<Axis> axes_;
  std::int64_t count_ = 1;
};

/// Gives a tile's elements as one aligned, plainly encoded run: in place if they lie so, else in a buffer of its own.
class TileReader {
 public:
  TileReader(const Tiling& tiling, const TensorView& view) : tiling_(tiling), view_(view) {}

  /// Valid until the next call.
  const std::byte* read(const Tile& tile);

 private:
  const Tiling& tiling_;
  const TensorView& view_;
  Tensor buffer_;
};

}  // namespace opvet
