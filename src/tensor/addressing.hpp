#pragma once

// Where a view's elements lie. An index is a position in row-major order.

#include <cstdint>

#include "opvet/tensor.hpp"

namespace opvet {

/// The index along each axis.
[[nodiscard]] inline Shape unravel(std::int64_t index, const Shape& shape) {
  Shape place(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) place[axis] = index % shape[axis];
  return place;
}

/// From the view's data, in the unit of its strides.
[[nodiscard]] inline std::int64_t offset_of(const TensorView& view, std::int64_t index) {
  std::int64_t offset = 0;
  for (std::size_t axis = view.shape.size(); axis-- > 0 && index > 0; index /= view.shape[axis]) {
    offset += index % view.shape[axis] * view.byte_strides[axis];
  }
  return offset;
}

/// The bytes from a view's lowest element to the end of its highest.
struct Extent {
  std::int64_t first = 0;  ///< From the view's data.
  std::int64_t bytes = 0;
};

[[nodiscard]] inline Extent extent_of(const TensorView& view) {
  if (view.size() == 0) return {};
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    (view.byte_strides[axis] < 0 ? lowest : highest) += (view.shape[axis] - 1) * view.byte_strides[axis];
  }
  const int halves = view.encoding.packed ? 1 : 0;
  return {lowest >> halves, (highest >> halves) - (lowest >> halves) + static_cast<std::int64_t>(size_of(view.dtype))};
}

/// The view's strides in elements. They must be whole ones.
[[nodiscard]] inline Shape element_strides(const TensorView& view) {
  Shape strides = view.byte_strides;
  for (std::int64_t& stride : strides) stride /= static_cast<std::int64_t>(size_of(view.dtype));
  return strides;
}

}  // namespace opvet
