#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "check/problem/size_expression.hpp"
#include "opvet/tensor.hpp"

namespace opvet::vetting {

/// One input, output or scratch buffer of a signature.
struct Item {
  std::string name;                                 ///< As given, or "input 0", "output 1" and so on.
  std::optional<DType> dtype;                       ///< Absent: it follows the case, or the reference.
  bool scalar = false;                              ///< Passed as a number; its dtype is float64, int64 or bool.
  std::optional<std::vector<SizeExpression>> axes;  ///< Absent: the reference tells.

  /// Absent when the axes are, or when a size is negative or too large.
  [[nodiscard]] std::optional<Shape> shape(std::span<const std::int64_t> variables) const;

  [[nodiscard]] bool uses(std::size_t variable) const;
};

/// "x: b d, ids: int64[b t], eps: scalar -> b d".
struct Signature {
  std::vector<std::string> variables;  ///< The parameters that it was given, then the dimensions as they appear.
  std::vector<Item> inputs;
  std::vector<Item> outputs;
  std::vector<Item> scratch;
  bool open = false;  ///< The outputs are a lone "?": the reference also tells how many there are.
};

/// Throws std::invalid_argument, quoting the part that is wrong.
[[nodiscard]] Signature parse_signature(std::string_view text, std::string_view scratch,
                                        std::vector<std::string> parameters);

/// The position of the item with this name.
[[nodiscard]] std::optional<std::size_t> position(std::span<const Item> items, std::string_view name);

}  // namespace opvet::vetting
