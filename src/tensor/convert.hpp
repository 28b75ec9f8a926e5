#pragma once

#include <cstddef>
#include <span>

#include "opvet/tensor.hpp"

namespace opvet {

/// Writes the values in row-major order. A complex tensor takes two doubles an element. Only 64-bit integers round.
void to_double(const TensorView& from, double* out);

/// The same for `count` aligned, plainly encoded elements in a row.
void to_double(const void* from, DType dtype, std::size_t count, double* out);

/// Floats round once, to nearest with ties to even. Integers round likewise and saturate, and NaN becomes 0. A boolean
/// is true for all but 0. A complex dtype takes two values an element.
void from_double(std::span<const double> values, DType dtype, void* out);

/// Copies into memory of the same dtype and shape, undoing the view's encoding.
void copy_elements(const TensorView& from, void* to, const Shape& to_byte_strides);

/// A row-major, plainly encoded copy.
[[nodiscard]] Tensor copy_of(const TensorView& from);

/// The dtype of each part of a complex number; any other dtype itself.
[[nodiscard]] constexpr DType real_dtype(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::complex64 ? DType::float32 : DType::float64;
}

}  // namespace opvet
