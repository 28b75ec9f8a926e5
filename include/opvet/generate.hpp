#pragma once

#include <cstdint>
#include <optional>

#include "opvet/tensor.hpp"

namespace opvet {

struct GenerateOptions {
  std::uint64_t seed = 0;

  /// Every value, once rounded to the dtype, is at least `low` and below `high`. The defaults are [-9, 9) for floats
  /// and both parts of a complex number, [-9, 10) for integers and [0, 2) for booleans, cut to what the dtype holds.
  /// They are long doubles so as to hold any 64-bit integer.
  std::optional<long double> low;
  std::optional<long double> high;
  int threads = 0;  ///< 0: as many as pay off. The bytes do not depend on it.
};

/// Uniform random values, the same bytes on every machine. Two or more booleans hold both values, and a lone float has
/// a fraction, where the bounds allow. Throws std::invalid_argument when the dtype has no value within the bounds.
[[nodiscard]] Tensor make_tensor(Shape shape, DType dtype, const GenerateOptions& options = {});

template <Element T>
[[nodiscard]] T make_scalar(const GenerateOptions& options = {}) {
  return make_tensor({}, dtype_of<T>, options).template values<T>()[0];
}

}  // namespace opvet
