#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compare/tiling.hpp"
#include "compare/vector_loops.hpp"

namespace opvet {

/// Where the wrong elements of a tensor lie, in fixed memory. An index is a position in row-major order. Nothing here
/// depends on the order in which elements are added or parts are merged.
class Whereabouts {
 public:
  explicit Whereabouts(const Shape& shape);

  /// Adds elements of a tile, numbered `start` + position in rising order, and writes their indices.
  void add(const Tiling& tiling, const Tile& tile, std::size_t start, std::span<const Position> positions,
           std::int64_t* indices);
  void merge(const Whereabouts& other);

  [[nodiscard]] std::int64_t count() const { return count_; }

  /// The corners of the smallest box that holds them all.
  [[nodiscard]] const Shape& first() const { return first_; }
  [[nodiscard]] const Shape& last() const { return last_; }

  /// The indices of a few hundred, picked evenly, or of all if they are fewer.
  [[nodiscard]] std::vector<std::int64_t> sample() const;

  /// A picture of the tensor with its last axis across and the others down, and a line that explains it.
  [[nodiscard]] std::string map() const;

 private:
  static constexpr std::int64_t map_width = 64;
  static constexpr std::int64_t map_height = 8;

  /// How one direction of the map cuts the tensor.
  struct Scale {
    Scale(std::int64_t length, std::int64_t most_cells);
    [[nodiscard]] std::int64_t length_of(std::int64_t cell) const { return std::min(a_cell, length - cell * a_cell); }

    std::int64_t length;
    std::int64_t a_cell;
    std::int64_t cells;
    double inverse;
  };

  void add_row(std::int64_t origin, std::int64_t step, std::span<const Position> positions, std::int64_t* indices);
  void trim_sample();

  std::int64_t count_ = 0;
  Shape first_;
  Shape last_;
  Scale across_;
  Scale down_;
  double a_row_;  ///< The inverse of a row's length.
  std::array<std::int64_t, map_width * map_height> cells_{};

  /// The sample is the elements with the smallest lots.
  std::vector<std::int64_t> sample_;
  std::uint64_t lot_limit_ = UINT64_MAX;
};

}  // namespace opvet
