#include "opvet/tensor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <new>
#include <stdexcept>

namespace opvet {
namespace {

/// Faulting in small pages takes several times as long as filling them.
void prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, memory, bytes) != nullptr) {
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace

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

TensorView TensorView::as_float4_pairs() const {
  TensorView pairs = *this;
  if (shape.empty()) pairs.shape = pairs.byte_strides = {1};
  if (size_of(dtype) != 1 || (pairs.shape.back() > 1 && pairs.byte_strides.back() != 1 && size() > 0)) {
    throw std::invalid_argument("packed float4 needs single bytes, with no gaps along the last axis");
  }
  pairs.dtype = DType::float4_e2m1fn;
  pairs.encoding.packed = true;
  pairs.shape.back() *= 2;
  for (std::int64_t& stride : pairs.byte_strides) stride *= 2;
  pairs.byte_strides.back() = 1;
  return pairs;
}

DType dlpack_dtype(int code, int bits, int lanes) {
  struct Spelling {
    int code;
    DType dtype;
  };
  static constexpr auto spellings = std::to_array<Spelling>({{0, DType::int8},
                                                             {0, DType::int16},
                                                             {0, DType::int32},
                                                             {0, DType::int64},
                                                             {1, DType::uint8},
                                                             {1, DType::uint16},
                                                             {1, DType::uint32},
                                                             {1, DType::uint64},
                                                             {2, DType::float16},
                                                             {2, DType::float32},
                                                             {2, DType::float64},
                                                             {4, DType::bfloat16},
                                                             {5, DType::complex64},
                                                             {5, DType::complex128},
                                                             {6, DType::boolean},
                                                             {10, DType::float8_e4m3fn},
                                                             {11, DType::float8_e4m3fnuz},
                                                             {12, DType::float8_e5m2},
                                                             {13, DType::float8_e5m2fnuz},
                                                             {14, DType::float8_e8m0fnu}});
  if (code == 17 && bits == 4 && (lanes == 1 || lanes == 2)) return DType::float4_e2m1fn;
  for (const auto& [known, dtype] : spellings) {
    if (code == known && std::cmp_equal(bits, 8 * size_of(dtype)) && lanes == 1) return dtype;
  }
  throw std::invalid_argument(
      fmt::format("the DLPack dtype with code {}, {} bits and {} lanes is not supported", code, bits, lanes));
}

void TensorView::finish_dlpack(int device_type, int bits, int lanes) {
  // The CPU's own memory, CUDA's and ROCm's pinned memory, and CUDA's managed memory.
  if (device_type != 1 && device_type != 3 && device_type != 11 && device_type != 13) {
    throw std::invalid_argument(
        fmt::format("the DLPack tensor is on a device (type {}); copy it to the host first", device_type));
  }
  if (lanes == 2) *this = as_float4_pairs();
  encoding.packed = bits == 4;
}

Tensor::Tensor(Shape shape, DType dtype) : dtype_(dtype), shape_(std::move(shape)) {
  static constexpr std::align_val_t alignment{64};
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(size(), size_of(dtype), &bytes)) throw std::bad_alloc();
  memory_.reset(::operator new(bytes, alignment), [](void* memory) { ::operator delete(memory, alignment); });
  prefer_huge_pages(memory_.get(), bytes);
}

void Tensor::require_dtype(DType dtype) const {
  if (dtype != dtype_) throw std::invalid_argument(fmt::format("the tensor is {}, not {}", name(dtype_), name(dtype)));
}

}  // namespace opvet
