#include "compare/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "tensor/convert.hpp"

namespace opvet {
namespace {

constexpr std::int64_t tile_bytes = 256 << 10;

/// Where the layouts differ, a tile holds runs this long of the side that it does not follow.
constexpr std::int64_t run_bytes = 1024;

std::int64_t pieces(const Tiling::Axis& axis) { return (axis.size + axis.extent - 1) / axis.extent; }

}  // namespace

Tiling::Tiling(const TensorView& actual, const TensorView& expected) {
  std::int64_t step = 1;
  bool actual_repeats = false;
  axes_.reserve(actual.shape.size());
  for (std::size_t axis = actual.shape.size(); axis-- > 0; step *= actual.shape[axis]) {
    if (actual.shape[axis] == 1) continue;
    axes_.push_back({axis, actual.shape[axis], 1, step});
    actual_repeats = actual_repeats || actual.byte_strides[axis] == 0;
  }
  const auto width = static_cast<std::int64_t>(std::max(size_of(actual.dtype), size_of(expected.dtype)));
  order_like(actual_repeats ? actual : expected);
  grow_tile(run_bytes / std::max<std::int64_t>(width, 2));
  order_like(actual_repeats ? expected : actual);
  grow_tile(tile_bytes / width);
  for (const Axis& axis : axes_) count_ *= pieces(axis);
}

void Tiling::order_like(const TensorView& view) {
  std::ranges::sort(axes_, std::greater(), [&](const Axis& axis) {
    const std::int64_t stride = view.byte_strides[axis.number];
    return std::pair(stride == 0 ? INT64_MAX : std::abs(stride), axis.index_step);
  });
}

void Tiling::grow_tile(std::int64_t limit) {
  std::int64_t size = 1;
  for (const Axis& axis : axes_) size *= axis.extent;
  for (std::size_t i = axes_.size(); i-- > 0;) {
    Axis& axis = axes_[i];
    size /= axis.extent;
    axis.extent = std::clamp(limit / size, axis.extent, axis.size);
    size *= axis.extent;
    if (axis.extent < axis.size) break;
  }
}

Tile Tiling::tile(std::int64_t number) const {
  Tile tile;
  tile.size = 1;
  for (std::size_t i = axes_.size(); i-- > 0; number /= pieces(axes_[i])) {
    tile.origin[i] = number % pieces(axes_[i]) * axes_[i].extent;
    tile.extent[i] = std::min(axes_[i].extent, axes_[i].size - tile.origin[i]);
    tile.size *= tile.extent[i];
  }
  return tile;
}

const std::byte* TileReader::read(const Tile& tile) {
  const std::span<const Tiling::Axis> axes = tiling_.axes();
  std::array<CopyAxis, max_long_axes> box;
  std::int64_t offset = 0;
  auto bytes = static_cast<std::int64_t>(size_of(view_.dtype));
  bool in_place = view_.encoding.is_plain();
  for (std::size_t i = axes.size(); i-- > 0; bytes *= tile.extent[i]) {
    box[i] = {tile.extent[i], view_.byte_strides[axes[i].number], bytes};
    offset += tile.origin[i] * box[i].from_stride;
    in_place = in_place && (box[i].size == 1 || box[i].from_stride == bytes);
  }
  if (in_place) {
    const std::byte* start = static_cast<const std::byte*>(view_.data) + offset;
    if (std::bit_cast<std::uintptr_t>(start) % size_of(real_dtype(view_.dtype)) == 0) return start;
  }
  if (buffer_.size() < bytes) buffer_ = Tensor({bytes}, DType::uint8);
  copy_box(view_, offset, {box.data(), axes.size()}, buffer_.data());
  return static_cast<const std::byte*>(buffer_.data());
}

}  // namespace opvet
