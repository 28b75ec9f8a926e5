#include "check/plan/case.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace opvet::vetting {
namespace {

const Item& operand(const Problem& problem, std::size_t index) {
  if (index < problem.inputs.size()) return problem.inputs[index];
  return problem.outputs[index - problem.inputs.size()];
}

bool is_allowed(const Problem& problem, const Assumptions& assumed, std::size_t index, Layout layout) {
  const Item& item = operand(problem, index);
  if (layout.kind == Layout::shifted) return assumed.alignment == 1;
  if (assumed.contiguous.covers(item.name)) return false;
  const bool on_last_axis = item.axes && layout.axis + 1U == item.axes->size();
  const bool keeps_rows = layout.kind == Layout::padded || layout.kind == Layout::example ||
                          ((layout.kind == Layout::broadcast || layout.kind == Layout::huge) && !on_last_axis);
  if (assumed.rows.covers(item.name) && !keeps_rows) return false;
  return layout.kind != Layout::broadcast || !assumed.clobbers.covers(item.name);
}

std::string describe_probe(const Problem& problem, const Case& of) {
  if (of.probe == Probe::concurrent) return fmt::format(", {} callers at once", problem.options.concurrent);
  if (of.probe != Probe::alias) return "";
  const Output& output = problem.outputs[of.variation];
  return fmt::format(", {} in the memory of {}", output.name, problem.inputs[*output.alias].name);
}

}  // namespace

std::string_view name(Family family) {
  constexpr std::array<std::string_view, family_count> names = {"normal values",
                                                                "positive values",
                                                                "negative values",
                                                                "tiny values",
                                                                "widely spread values",
                                                                "large values",
                                                                "large positive values",
                                                                "large negative values",
                                                                "values far from zero",
                                                                "few distinct values",
                                                                "halfway values",
                                                                "values of every magnitude",
                                                                "one constant",
                                                                "all ones",
                                                                "all zeros",
                                                                "every bit pattern",
                                                                "the examples",
                                                                "a NaN at the head",
                                                                "a NaN in the body",
                                                                "a NaN at the tail",
                                                                "infinities"};
  return names.at(static_cast<std::size_t>(family));
}

std::string name(Layout layout) {
  constexpr std::array<std::string_view, 9> names = {"contiguous",
                                                     "transposed",
                                                     "channels last",
                                                     "with gaps between rows",
                                                     "with gaps between elements",
                                                     "with stride 0 on axis {}",
                                                     "one element off alignment",
                                                     "with a huge stride on axis {}",
                                                     "as in the example"};
  return fmt::format(fmt::runtime(names.at(layout.kind)), layout.axis);
}

bool Case::has_plain_layout() const {
  return !at_end && std::ranges::all_of(layouts, [](Layout layout) {
    return layout.kind == Layout::contiguous || layout.kind == Layout::example;
  });
}

Case Case::with_plain_layout() const {
  Case plain = *this;
  plain.at_end = false;
  std::ranges::fill(plain.layouts, Layout());
  return plain;
}

bool Case::broadcasts() const { return std::ranges::count(layouts, Layout::broadcast, &Layout::kind) > 0; }

std::vector<std::int64_t> variables(const Problem& problem, const Point& point) {
  std::vector<std::int64_t> values;
  for (std::size_t i = 0; i < problem.axes.size(); ++i) {
    const Value::Variant& value = problem.axes[i].values[point.choices[i]].variant();
    const auto* whole = std::get_if<std::int64_t>(&value);
    const auto* count = std::get_if<std::uint64_t>(&value);
    const auto* truth = std::get_if<bool>(&value);
    // No size can be made of any other value.
    values.push_back(whole ? *whole : count ? std::int64_t(*count) : truth ? *truth : INT32_MIN);
  }
  values.insert(values.end(), point.sizes.begin(), point.sizes.end());
  return values;
}

Sizes named_sizes(const Problem& problem, const Point& point) {
  Sizes named{.choices = point.choices};
  for (std::size_t i = 0; i < point.sizes.size(); ++i) {
    named.values.push_back({problem.dimensions[i].name, point.sizes[i]});
  }
  for (std::size_t i = 0; i < point.choices.size(); ++i) {
    named.values.push_back({problem.axes[i].name, problem.axes[i].values[point.choices[i]]});
  }
  return named;
}

bool is_empty(const Problem& problem, const Point& point) {
  const std::vector<std::int64_t> values = variables(problem, point);
  return std::ranges::count(point.sizes, 0) > 0 || std::ranges::any_of(problem.inputs, [&](const Input& input) {
           return element_count(input.shape(values).value_or(Shape())) == 0;
         });
}

std::optional<Case> conform(const Problem& problem, const Assumptions& assumed, Case planned) {
  const bool asked_for = planned.listed != 0 || planned.family == Family::examples;
  if (assumed.nonempty && !asked_for && is_empty(problem, planned.point)) return std::nullopt;
  if (assumed.finite && !is_finite(planned.family)) return std::nullopt;
  for (std::size_t i = 0; i < planned.layouts.size(); ++i) {
    if (!is_allowed(problem, assumed, i, planned.layouts[i])) planned.layouts[i] = {};
  }
  return planned;
}

std::string describe(const Problem& problem, const Case& of) {
  const std::vector<std::int64_t> values = variables(problem, of.point);
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < of.layouts.size(); ++i) {
    const Item& item = operand(problem, i);
    const bool plain = of.layouts[i].kind == Layout::contiguous;
    if (item.scalar || (plain && i >= problem.inputs.size())) continue;
    const std::optional<Shape> shape = item.shape(values);
    const bool spaced = item.name.find(' ') != std::string::npos;
    parts.push_back(item.name + (spaced && shape ? " " : "") + (shape ? to_string(*shape) : "") +
                    (plain ? "" : " " + name(of.layouts[i])));
  }
  for (std::size_t i = 0; i < problem.axes.size(); ++i) {
    parts.push_back(problem.axes[i].name + "=" + spell(problem.axes[i].values[of.point.choices[i]]));
  }
  return fmt::format("{}; {}, {}{}{}", fmt::join(parts, ", "), name(problem.builds[of.build].dtype), name(of.family),
                     of.at_end ? ", ending at a guard page" : "", describe_probe(problem, of));
}

}  // namespace opvet::vetting
