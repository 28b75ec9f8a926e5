#pragma once

#include <cstdint>
#include <span>

#include "opvet/tensor.hpp"

namespace opvet {

/// A tensor of at most 2^62 elements has no more axes than this that are longer than 1.
inline constexpr std::size_t max_long_axes = 62;

struct CopyAxis {
  std::int64_t size;
  std::int64_t from_stride;
  std::int64_t to_stride;
};

/// Copies a box of elements out of `from` and undoes their encoding. The box starts `offset` past the view's data, in
/// the unit of its strides. No axis may be empty. The axes are reordered and merged in place.
void copy_box(const TensorView& from, std::int64_t offset, std::span<CopyAxis> axes, void* to);

}  // namespace opvet
