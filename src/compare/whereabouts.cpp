#include "compare/whereabouts.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace opvet {
namespace {

constexpr std::size_t sample_size = 256;

std::int64_t last_long_axis(const Shape& shape) {
  const auto found = std::find_if(shape.rbegin(), shape.rend(), [](std::int64_t size) { return size > 1; });
  return found == shape.rend() ? 1 : *found;
}

/// A quotient by way of the divisor's inverse, which is exact for any tensor small enough to be read.
std::int64_t divide(std::int64_t number, double inverse) {
  return static_cast<std::int64_t>((static_cast<double>(number) + 0.5) * inverse);
}

/// Multiples of the golden ratio, whose smallest values are spread evenly over any range of indices.
constexpr auto lot = [](std::int64_t index) { return static_cast<std::uint64_t>(index) * 0x9E3779B97F4A7C15; };

}  // namespace

Whereabouts::Scale::Scale(std::int64_t length, std::int64_t most_cells)
    : length(length),
      a_cell((length + most_cells - 1) / most_cells),
      cells((length + a_cell - 1) / a_cell),
      inverse(1 / static_cast<double>(a_cell)) {}

Whereabouts::Whereabouts(const Shape& shape)
    : first_(shape),
      last_(shape.size()),
      across_(last_long_axis(shape), map_width),
      down_(element_count(shape) / across_.length, map_height),
      a_row_(1 / static_cast<double>(across_.length)) {
  for (std::int64_t& index : first_) --index;
}

void Whereabouts::add(const Tiling& tiling, const Tile& tile, std::size_t start, std::span<const Position> positions,
                      std::int64_t* indices) {
  const std::span<const Tiling::Axis> axes = tiling.axes();
  count_ += std::ssize(positions);
  if (axes.empty()) return add_row(0, 1, positions, indices);
  const auto cover = [this](const Tiling::Axis& axis, std::int64_t low, std::int64_t high) {
    first_[axis.number] = std::min(first_[axis.number], low);
    last_[axis.number] = std::max(last_[axis.number], high);
  };
  const std::size_t inner = axes.size() - 1;
  const auto length = static_cast<std::uint32_t>(tile.extent[inner]);
  while (!positions.empty()) {
    std::uint32_t row = static_cast<std::uint32_t>(start + positions[0]) / length;
    const std::int64_t row_start = std::int64_t{row} * length - static_cast<std::int64_t>(start);
    const std::int64_t row_end = row_start + length;
    std::size_t count = positions.back() < row_end ? positions.size() : 1;
    while (count < positions.size() && positions[count] < row_end) ++count;
    const std::int64_t column = tile.origin[inner] - row_start;
    cover(axes[inner], column + positions[0], column + positions[count - 1]);
    std::int64_t origin = column * axes[inner].index_step;
    for (std::size_t i = inner; i-- > 0;) {
      const auto extent = static_cast<std::uint32_t>(tile.extent[i]);
      const std::int64_t at = tile.origin[i] + (i == 0 ? row : row % extent);
      if (i > 0) row /= extent;
      cover(axes[i], at, at);
      origin += at * axes[i].index_step;
    }
    add_row(origin, axes[inner].index_step, positions.first(count), indices);
    positions = positions.subspan(count);
    indices += count;
  }
}

void Whereabouts::add_row(std::int64_t origin, std::int64_t step, std::span<const Position> positions,
                          std::int64_t* indices) {
  // The row runs either across the map or down it.
  const std::int64_t start = origin + positions[0] * step;
  const std::int64_t row = divide(start, a_row_);
  const std::int64_t column = start - row * across_.length;
  const bool across = step == 1;
  std::int64_t* const line = &cells_[across ? divide(row, down_.inverse) * map_width : divide(column, across_.inverse)];
  const std::int64_t cell_step = across ? 1 : map_width;
  const double inverse = across ? across_.inverse : down_.inverse;
  const std::int64_t pace = across ? 1 : step / across_.length;
  const std::int64_t at_zero = (across ? column : row) - positions[0] * pace;
  std::uint64_t limit = lot_limit_;
  for (const std::int64_t position : positions) {
    ++line[divide(at_zero + position * pace, inverse) * cell_step];
    const std::int64_t index = *indices++ = origin + position * step;
    if (lot(index) > limit) continue;
    sample_.push_back(index);
    if (sample_.size() >= 2 * sample_size) trim_sample();
    limit = lot_limit_;
  }
}

void Whereabouts::trim_sample() {
  if (sample_.size() <= sample_size) return;
  std::ranges::nth_element(sample_, sample_.begin() + sample_size, {}, lot);
  lot_limit_ = lot(sample_[sample_size]);
  sample_.resize(sample_size);
}

void Whereabouts::merge(const Whereabouts& other) {
  count_ += other.count_;
  for (std::size_t axis = 0; axis < first_.size(); ++axis) {
    first_[axis] = std::min(first_[axis], other.first_[axis]);
    last_[axis] = std::max(last_[axis], other.last_[axis]);
  }
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) cells_[cell] += other.cells_[cell];
  sample_.insert(sample_.end(), other.sample_.begin(), other.sample_.end());
}

std::vector<std::int64_t> Whereabouts::sample() const {
  std::vector<std::int64_t> indices = sample_;
  if (indices.size() > sample_size) {
    std::ranges::nth_element(indices, indices.begin() + sample_size, {}, lot);
    indices.resize(sample_size);
  }
  std::ranges::sort(indices, {}, lot);
  return indices;
}

std::string Whereabouts::map() const {
  std::string picture;
  for (std::int64_t y = 0; y < down_.cells; ++y) {
    for (std::int64_t x = 0; x < across_.cells; ++x) {
      const std::int64_t wrong = cells_[y * map_width + x];
      const std::int64_t size = down_.length_of(y) * across_.length_of(x);
      picture += wrong == 0 ? '.' : wrong == size ? '#' : 2 * wrong >= size ? '+' : ':';
    }
    picture += '\n';
  }
  if (down_.a_cell * across_.a_cell == 1) return picture + "# wrong";
  const std::string cell = down_.length == 1
                               ? count_of(across_.a_cell, "element")
                               : count_of(down_.a_cell, "row") + " x " + count_of(across_.a_cell, "column");
  return picture + fmt::format("a cell is {}: # all wrong, + half or more, : some", cell);
}

}  // namespace opvet
