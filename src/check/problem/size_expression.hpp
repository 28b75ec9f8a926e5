#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opvet::vetting {

/// The size of one axis: whole numbers and names joined by + - * / and parentheses. Division rounds down.
class SizeExpression {
 public:
  /// Gives the number by which `evaluate` will know a name.
  using Names = std::function<std::size_t(std::string_view)>;

  /// Throws std::invalid_argument for bad syntax.
  SizeExpression(std::string_view text, const Names& names);

  /// Absent when the result is negative, or undefined.
  [[nodiscard]] std::optional<std::int64_t> evaluate(std::span<const std::int64_t> variables) const;

  [[nodiscard]] bool uses(std::size_t variable) const;

  /// The variable, when the expression is nothing else.
  [[nodiscard]] std::optional<std::size_t> variable() const;

 private:
  struct Step {
    char operation;  ///< An operator, '#' for a number or '$' for a variable.
    std::int64_t operand = 0;
  };

  void parse(std::string_view& rest, const Names& names, int level);
  void parse_operand(std::string_view& rest, const Names& names);

  std::vector<Step> postfix_;
};

/// The length of the name at the start of `text`, or 0.
[[nodiscard]] std::size_t name_length(std::string_view text);

}  // namespace opvet::vetting
