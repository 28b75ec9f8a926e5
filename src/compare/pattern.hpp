#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "compare/element.hpp"
#include "opvet/tensor.hpp"
#include "opvet/value.hpp"

namespace opvet {

struct Survey;

/// What kind of wrong a tensor is.
struct Pattern {
  /// tail, transposed, shifted, scaled, offset, zeros, permuted, non-finite or precision.
  std::string name;
  std::string description;  ///< A clause for people: "the values are 2 times the expected ones".
  Details details;          ///< Its parameters, such as the axis or the factor.
};

/// Names the pattern that explains the wrong elements of a surveyed pair, if one does. `noise` is how far a right value
/// may be from its place in the pattern, beyond the rounding of the dtypes.
[[nodiscard]] std::optional<Pattern> find_pattern(const TensorView& actual, const TensorView& expected,
                                                  const Survey& found, Tolerance noise);

/// The same for a caller with a rule of its own: `wrong` is non-zero for each wrong element, in row-major order.
/// The dtypes may differ.
[[nodiscard]] std::optional<Pattern> find_pattern(const TensorView& actual, const TensorView& expected,
                                                  std::span<const std::uint8_t> wrong, Tolerance noise = {});

}  // namespace opvet
