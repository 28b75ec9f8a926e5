#include "check/problem/size_expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <stdexcept>

namespace opvet::vetting {
namespace {

/// Bounds the parser's recursion and the evaluator's stack.
constexpr std::size_t longest_text = 120;

/// Thrown inside the parser, which no longer has the whole text.
struct BadSyntax : std::exception {};

bool apply(char operation, std::int64_t& left, std::int64_t right) {
  if (operation == '+') return !__builtin_add_overflow(left, right, &left);
  if (operation == '-') return !__builtin_sub_overflow(left, right, &left);
  if (operation == '*') return !__builtin_mul_overflow(left, right, &left);
  if (right <= 0) return false;
  left = left / right - (left % right < 0 ? 1 : 0);
  return true;
}

}  // namespace

std::size_t name_length(std::string_view text) {
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) != 0) return 0;
  const auto in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return std::ranges::find_if_not(text, in_name) - text.begin();
}

SizeExpression::SizeExpression(std::string_view text, const Names& names) {
  if (text.size() > longest_text) {
    throw std::invalid_argument(fmt::format("a size is longer than {} characters", longest_text));
  }
  try {
    std::string_view rest = text;
    parse(rest, names, 0);
    if (!rest.empty()) throw BadSyntax();
  } catch (const BadSyntax&) {
    throw std::invalid_argument(
        fmt::format("'{}' is not a size: write a name, a number, or a sum such as (n+7)/8 with no spaces", text));
  }
}

void SizeExpression::parse(std::string_view& rest, const Names& names, int level) {
  const std::string_view operators = level == 0 ? "+-" : "*/";
  const auto operand = [&] { level == 0 ? parse(rest, names, 1) : parse_operand(rest, names); };
  operand();
  while (!rest.empty() && operators.find(rest[0]) != std::string_view::npos) {
    const char operation = rest[0];
    rest.remove_prefix(rest.starts_with("//") ? 2 : 1);
    operand();
    postfix_.push_back({operation});
  }
}

void SizeExpression::parse_operand(std::string_view& rest, const Names& names) {
  if (rest.starts_with('(')) {
    rest.remove_prefix(1);
    parse(rest, names, 0);
    if (!rest.starts_with(')')) throw BadSyntax();
    rest.remove_prefix(1);
  } else if (const std::size_t length = name_length(rest)) {
    postfix_.push_back({'$', static_cast<std::int64_t>(names(rest.substr(0, length)))});
    rest.remove_prefix(length);
  } else {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
    if (error != std::errc() || number < 0) throw BadSyntax();
    postfix_.push_back({'#', number});
    rest.remove_prefix(end - rest.data());
  }
}

std::optional<std::int64_t> SizeExpression::evaluate(std::span<const std::int64_t> variables) const {
  std::array<std::int64_t, longest_text> stack;
  std::size_t depth = 0;
  for (const Step& step : postfix_) {
    if (step.operation == '#' || step.operation == '$') {
      stack[depth++] = step.operation == '#' ? step.operand : variables[step.operand];
    } else if (--depth; !apply(step.operation, stack[depth - 1], stack[depth])) {
      return std::nullopt;
    }
  }
  return stack[0] < 0 ? std::nullopt : std::optional(stack[0]);
}

bool SizeExpression::uses(std::size_t variable) const {
  return std::ranges::any_of(
      postfix_, [&](const Step& step) { return step.operation == '$' && std::size_t(step.operand) == variable; });
}

std::optional<std::size_t> SizeExpression::variable() const {
  if (postfix_.size() == 1 && postfix_[0].operation == '$') return postfix_[0].operand;
  return std::nullopt;
}

}  // namespace opvet::vetting
