#include "check/problem/signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "support/text.hpp"
#include "support/words.hpp"

namespace opvet::vetting {
namespace {

constexpr std::size_t most_items = 64;
constexpr std::size_t most_axes = 16;

std::optional<DType> scalar_dtype(std::string_view word) {
  if (word == "scalar") return DType::float64;
  if (word == "int") return DType::int64;
  if (word == "bool") return DType::boolean;
  return std::nullopt;
}

std::vector<SizeExpression> parse_axes(std::string_view text, const SizeExpression::Names& names) {
  std::vector<SizeExpression> axes;
  if (text == "()") return axes;
  for (const std::string_view word : words(text)) {
    axes.emplace_back(word, names);
    if (axes.size() > most_axes) throw std::invalid_argument(fmt::format("a tensor has over {} axes", most_axes));
  }
  return axes;
}

Item parse_item(std::string_view text, std::string default_name, const SizeExpression::Names& names) {
  Item item{.name = std::move(default_name)};
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    item.name = trim(text.substr(0, colon));
    if (item.name.empty() || name_length(item.name) != item.name.size()) {
      throw std::invalid_argument(fmt::format("'{}' is not a name", item.name));
    }
    text = trim(text.substr(colon + 1));
  }
  if (const auto dtype = scalar_dtype(text)) {
    return {.name = item.name, .dtype = dtype, .scalar = true, .axes = std::vector<SizeExpression>()};
  }
  if (const std::size_t open = text.find('['); open != std::string_view::npos) {
    if (!text.ends_with(']')) {
      throw std::invalid_argument(fmt::format("'{}' lacks its ']'; spaces, not commas, separate the sizes", text));
    }
    if (open > 0) item.dtype = parse_dtype(text.substr(0, open));
    text = trim(text.substr(open + 1, text.size() - open - 2));
  }
  if (text != "?") item.axes = parse_axes(text, names);
  return item;
}

std::vector<Item> parse_items(std::string_view text, std::string_view role, const SizeExpression::Names& names) {
  const std::vector<std::string_view> pieces = split(text, ',');
  if (pieces.size() > most_items) throw std::invalid_argument(fmt::format("there are over {} {}s", most_items, role));
  std::vector<Item> items;
  for (const std::string_view piece : pieces) {
    if (pieces.size() > 1 && trim(piece).empty()) {
      throw std::invalid_argument(fmt::format("{} {} is blank; write [] for a tensor of rank 0", role, items.size()));
    }
    Item item = parse_item(trim(piece), fmt::format("{} {}", role, items.size()), names);
    if (position(items, item.name)) throw std::invalid_argument(fmt::format("two {}s are named {}", role, item.name));
    if (!item.axes && role != "output") throw std::invalid_argument("only an output's shape can be '?'");
    if (item.scalar && role != "input") item = {.name = item.name, .axes = item.axes};
    items.push_back(std::move(item));
  }
  return items;
}

}  // namespace

std::optional<Shape> Item::shape(std::span<const std::int64_t> variables) const {
  if (!axes) return std::nullopt;
  Shape sizes;
  double elements = 1;
  for (const SizeExpression& axis : *axes) {
    const auto size = axis.evaluate(variables);
    if (!size) return std::nullopt;
    sizes.push_back(*size);
    elements *= std::max(static_cast<double>(*size), 1.0);
  }
  return elements < 0x1p48 ? std::optional(sizes) : std::nullopt;
}

bool Item::uses(std::size_t variable) const {
  return axes && std::ranges::any_of(*axes, [&](const SizeExpression& axis) { return axis.uses(variable); });
}

Signature parse_signature(std::string_view text, std::string_view scratch, std::vector<std::string> parameters) {
  Signature signature{.variables = std::move(parameters)};
  const auto names = [&variables = signature.variables](std::string_view name) -> std::size_t {
    if (std::ranges::find(variables, name) == variables.end()) variables.emplace_back(name);
    return std::ranges::find(variables, name) - variables.begin();
  };
  try {
    const std::size_t arrow = text.find("->");
    if (arrow == std::string_view::npos) throw std::invalid_argument("it needs '->', as in \"m k, k n -> m n\"");
    if (!trim(text.substr(0, arrow)).empty()) signature.inputs = parse_items(text.substr(0, arrow), "input", names);
    signature.outputs = parse_items(text.substr(arrow + 2), "output", names);
    signature.open = trim(text.substr(arrow + 2)) == "?";
    if (!trim(scratch).empty()) signature.scratch = parse_items(scratch, "scratch", names);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("signature \"{}\": {}", text.substr(0, 200), error.what()));
  }
  return signature;
}

std::optional<std::size_t> position(std::span<const Item> items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &Item::name);
  return found == items.end() ? std::nullopt : std::optional<std::size_t>(found - items.begin());
}

}  // namespace opvet::vetting
