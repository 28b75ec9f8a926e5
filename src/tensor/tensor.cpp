#include "opvet/tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <stdexcept>

namespace opvet {

std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(count, std::max<std::int64_t>(size, 1), &count) ||
        count > std::int64_t{1} << 62) {
      throw std::invalid_argument(fmt::format("the shape {} is negative or too large", to_string(shape)));
    }
  }
  return std::ranges::find(shape, 0) == shape.end() ? count : 0;
}

Shape contiguous_strides(const Shape& shape, std::int64_t step) {
  Shape strides(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = step;
    if (__builtin_mul_overflow(step, std::max<std::int64_t>(shape[axis], 1), &step)) {
      throw std::invalid_argument(fmt::format("the shape {} is too large", to_string(shape)));
    }
  }
  return strides;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

TensorView::TensorView(const void* data, DType dtype, Shape shape, Shape strides)
    : data(data), dtype(dtype), shape(std::move(shape)), byte_strides(std::move(strides)) {
  const auto width = static_cast<std::int64_t>(size_of(dtype));
  if (byte_strides.empty()) {
    byte_strides = contiguous_strides(this->shape, width);
  } else if (byte_strides.size() == this->shape.size()) {
    for (std::int64_t& stride : byte_strides) stride *= width;
  } else {
    throw std::invalid_argument(fmt::format("the shape {} needs {} strides, but got {}", to_string(this->shape),
                                            this->shape.size(), to_string(byte_strides)));
  }
}

bool TensorView::is_contiguous() const {
  auto step = static_cast<std::int64_t>(size_of(dtype));
  for (std::size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) {
    if (shape[axis] != 1 && byte_strides[axis] != step) return size() == 0;
  }
  return true;
}

Tensor::Tensor(Shape shape, DType dtype) : dtype_(dtype), shape_(std::move(shape)) {
  static constexpr std::align_val_t alignment{64};
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(size(), size_of(dtype), &bytes)) throw std::bad_alloc();
  memory_.reset(::operator new(bytes, alignment), [](void* memory) { ::operator delete(memory, alignment); });
}

void Tensor::require_dtype(DType dtype) const {
  if (dtype != dtype_) throw std::invalid_argument(fmt::format("the tensor is {}, not {}", name(dtype_), name(dtype)));
}

}  // namespace opvet
