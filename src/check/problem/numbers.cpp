#include "check/problem/numbers.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "check/problem/misuse.hpp"
#include "tensor/convert.hpp"

namespace opvet::vetting {
namespace {

void convert_integers(const Tensor& from, const Tensor& to) {
  visit(to.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      const std::span<T> values = to.values<T>();
      for (std::size_t i = 0; i < values.size(); ++i) {
        using Limits = std::numeric_limits<T>;
        values[i] = static_cast<T>(std::clamp<long double>(exact_at(from, i), Limits::min(), Limits::max()));
      }
    }
  });
}

}  // namespace

std::span<double> parts(const Tensor& wide) {
  return {static_cast<double*>(wide.data()), static_cast<std::size_t>(wide.size()) * parts_of(wide.dtype())};
}

std::span<std::byte> bytes_of(const Tensor& tensor) {
  return {static_cast<std::byte*>(tensor.data()), static_cast<std::size_t>(tensor.size()) * size_of(tensor.dtype())};
}

Tensor converted(const TensorView& from, DType dtype) {
  if (from.dtype == dtype) return copy_of(from);
  require(is_complex(from.dtype) == is_complex(dtype), "{} values were given where {} is needed", name(from.dtype),
          name(dtype));
  const Tensor to(from.shape, dtype);
  if (is_integer(from.dtype) && is_integer(dtype) && size_of(from.dtype) == 8) {
    convert_integers(copy_of(from), to);
  } else if (dtype == wide_dtype(dtype)) {
    to_double(from, parts(to).data());
  } else if (from.dtype == wide_dtype(dtype) && from.is_contiguous() && from.encoding.is_plain()) {
    from_double({static_cast<const double*>(from.data), from.size() * parts_of(dtype)}, dtype, to.data());
  } else {
    from_double(parts(converted(from, wide_dtype(dtype))), dtype, to.data());
  }
  return to;
}

Tensor as_wide(const Tensor& tensor) {
  const DType wide = wide_dtype(tensor.dtype());
  return tensor.dtype() == wide ? tensor : converted(tensor, wide);
}

long double exact_at(const Tensor& tensor, std::size_t position) {
  return visit(tensor.dtype(), [&]<class T>(std::type_identity<T>) -> long double {
    const T& value = static_cast<const T*>(tensor.data())[position];
    if constexpr (is_complex(dtype_of<T>)) {
      return value.real();
    } else {
      return value;
    }
  });
}

bool same_bits(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() &&
         (a.size() == 0 || std::memcmp(a.data(), b.data(), bytes_of(a).size()) == 0);
}

}  // namespace opvet::vetting
