#pragma once

// Row-major tensors as plain numbers. A complex element counts as two numbers, its "parts".

#include <cstddef>
#include <span>

#include "opvet/tensor.hpp"

namespace opvet::vetting {

[[nodiscard]] constexpr std::size_t parts_of(DType dtype) { return is_complex(dtype) ? 2 : 1; }

/// float64, or complex128 for a complex dtype.
[[nodiscard]] constexpr DType wide_dtype(DType dtype) { return is_complex(dtype) ? DType::complex128 : DType::float64; }

/// The parts of a float64 or complex128 tensor.
[[nodiscard]] std::span<double> parts(const Tensor& wide);

[[nodiscard]] std::span<std::byte> bytes_of(const Tensor& tensor);

/// A copy in another dtype. Floats round once; integers saturate, and stay exact between integer dtypes.
[[nodiscard]] Tensor converted(const TensorView& from, DType dtype);

/// As float64 or complex128. It shares the memory of a tensor that is so already.
[[nodiscard]] Tensor as_wide(const Tensor& tensor);

/// One element of a real tensor, exact for 64-bit integers too.
[[nodiscard]] long double exact_at(const Tensor& tensor, std::size_t position);

[[nodiscard]] bool same_bits(const Tensor& a, const Tensor& b);

}  // namespace opvet::vetting
