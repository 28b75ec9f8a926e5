#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "opvet/dtype.hpp"

namespace opvet {

using Shape = std::vector<std::int64_t>;

/// Throws std::invalid_argument for a negative size, or a product past 2^62.
[[nodiscard]] std::int64_t element_count(const Shape& shape);

/// Row-major strides, in units of `step`.
[[nodiscard]] Shape contiguous_strides(const Shape& shape, std::int64_t step = 1);

/// "[2, 3]".
[[nodiscard]] std::string to_string(const Shape& shape);

/// How stored elements differ from their values. opvet undoes it piece by piece as it reads.
struct Encoding {
  bool byte_swapped = false;  ///< The byte order is not this machine's.
  bool packed = false;        ///< float4 only: two values a byte, low half first. Strides count half bytes.
  bool negated = false;       ///< Floats and complex numbers only.
  bool conjugated = false;    ///< Complex numbers only.

  [[nodiscard]] bool is_plain() const { return !(byte_swapped || packed || negated || conjugated); }
};

/// The dtype that DLPack spells so. Throws std::invalid_argument for one that opvet lacks.
[[nodiscard]] DType dlpack_dtype(int code, int bits, int lanes);

/// The `DLTensor` of any version of dlpack.h.
template <class T>
concept DLPackTensor = requires(const T& tensor) {
  tensor.device.device_type;
  tensor.dtype.lanes;
  tensor.byte_offset;
};

/// A tensor in memory that somebody else owns.
struct TensorView {
  const void* data = nullptr;  ///< The element at index 0 of every axis.
  DType dtype = DType::float32;
  Shape shape = {0};
  Shape byte_strides = {0};  ///< May be negative, zero or overlapping.
  Encoding encoding;

  TensorView() = default;

  /// `strides` count elements; with none the tensor is row-major.
  TensorView(const void* data, DType dtype, Shape shape, Shape strides = {});

  template <Element T>
  TensorView(const T* data, Shape shape, Shape strides = {})
      : TensorView(data, dtype_of<T>, std::move(shape), std::move(strides)) {}

  template <std::ranges::contiguous_range Range>
    requires Element<std::ranges::range_value_t<Range>>
  TensorView(const Range& values) : TensorView(std::ranges::data(values), Shape{std::ranges::ssize(values)}) {}

  /// Throws std::invalid_argument for a tensor that is not in host memory.
  template <DLPackTensor T>
  TensorView(const T& tensor)
      : TensorView(static_cast<const std::byte*>(tensor.data) + tensor.byte_offset,
                   dlpack_dtype(tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes),
                   Shape(tensor.shape, tensor.shape + tensor.ndim),
                   tensor.strides ? Shape(tensor.strides, tensor.strides + tensor.ndim) : Shape()) {
    finish_dlpack(static_cast<int>(tensor.device.device_type), tensor.dtype.bits, tensor.dtype.lanes);
  }

  [[nodiscard]] std::int64_t size() const { return element_count(shape); }

  /// Row-major with no gaps.
  [[nodiscard]] bool is_contiguous() const;

  /// Reads each byte of this view as two float4 values, which doubles the last axis. That axis must have no gaps.
  [[nodiscard]] TensorView as_float4_pairs() const;

 private:
  void finish_dlpack(int device_type, int bits, int lanes);
};

/// A row-major tensor that owns its memory. Copies share it.
class Tensor {
 public:
  Tensor() = default;

  /// The elements are not initialised. They start on a 64-byte boundary.
  Tensor(Shape shape, DType dtype);

  [[nodiscard]] void* data() const { return memory_.get(); }
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t size() const { return element_count(shape_); }

  /// Throws std::invalid_argument when T is not the tensor's dtype.
  template <Element T>
  [[nodiscard]] std::span<T> values() const {
    require_dtype(dtype_of<T>);
    return {static_cast<T*>(data()), static_cast<std::size_t>(size())};
  }

  operator TensorView() const { return {data(), dtype_, shape_}; }

 private:
  void require_dtype(DType dtype) const;

  std::shared_ptr<void> memory_;
  DType dtype_ = DType::float32;
  Shape shape_ = {0};
};

}  // namespace opvet
