#include "check/plan/given_cases.hpp"

#include <algorithm>

#include "check/problem/misuse.hpp"

namespace opvet::vetting {
namespace {

/// Sets one dimension or parameter. Scalars are set when the inputs are made.
void fix(const Problem& problem, Point& point, const std::string& name, const Value& value) {
  const auto dimension = std::ranges::find(problem.dimensions, name, &Dimension::name);
  const auto axis = std::ranges::find(problem.axes, name, &Axis::name);
  const auto input = std::ranges::find(problem.inputs, name, &Input::name);
  if (dimension != problem.dimensions.end()) {
    const bool whole =
        std::holds_alternative<std::int64_t>(value.variant()) || std::holds_alternative<std::uint64_t>(value.variant());
    require(whole && value.number() >= 0, "cases gives {} as the size of '{}'", spell(value), name);
    point.sizes[dimension - problem.dimensions.begin()] = static_cast<std::int64_t>(value.number());
  } else if (axis != problem.axes.end()) {
    const auto choice = std::ranges::find(axis->values, spell(value), spell);
    require(choice != axis->values.end(), "cases gives {}={}, which is not among its values", name, spell(value));
    point.choices[axis - problem.axes.begin()] = static_cast<int>(choice - axis->values.begin());
  } else {
    require(input != problem.inputs.end() && input->scalar,
            "cases names '{}', which is no dimension, parameter or scalar", name);
    require(!std::holds_alternative<std::string>(value.variant()), "cases must give '{}' as a number", name);
  }
}

}  // namespace

Point example_point(const Problem& problem) {
  Point point{std::vector<std::int64_t>(problem.dimensions.size(), 1), std::vector<int>(problem.axes.size())};
  for (const Input& input : problem.inputs) {
    for (std::size_t axis = 0; input.example && axis < std::min(input.axes->size(), input.example->shape.size());
         ++axis) {
      const std::optional<std::size_t> variable = (*input.axes)[axis].variable();
      if (variable >= problem.axes.size()) point.sizes[*variable - problem.axes.size()] = input.example->shape[axis];
    }
  }
  for (const Input& input : problem.inputs) {
    if (!input.example) continue;
    require(input.shape(variables(problem, point)) == input.example->shape,
            "the example for {} has the shape {}, which does not fit the signature and the other examples", input.name,
            to_string(input.example->shape));
  }
  return point;
}

Point listed_point(const Problem& problem, std::size_t position, Dice& dice) {
  for (int attempt = 0; attempt < 200; ++attempt) {
    Point point;
    for (const Dimension& dimension : problem.dimensions) {
      point.sizes.push_back(dimension.nearest(attempt == 0 ? 3 : dice.between(1, 4 + attempt)));
    }
    for (const Axis& axis : problem.axes)
      point.choices.push_back(static_cast<int>(dice.below(std::ssize(axis.values))));
    for (const auto& [name, value] : problem.options.cases[position]) fix(problem, point, name, value);
    if (elements_at(problem, point)) return point;
  }
  throw Misuse(fmt::format("cases[{}] gives a negative or huge size, or does not satisfy `where`", position));
}

}  // namespace opvet::vetting
