#include "check/problem/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "check/problem/builds.hpp"
#include "check/problem/misuse.hpp"
#include "cuda/backend.hpp"
#include "opvet/cuda.hpp"
#include "report/json.hpp"

namespace opvet {

std::int64_t Sizes::operator[](std::string_view name) const {
  const Value& value = lookup(values, name);
  vetting::require(!value.is_null(), "there is no dimension or parameter named '{}'", name);
  const auto* truth = std::get_if<bool>(&value.variant());
  return truth != nullptr ? *truth : static_cast<std::int64_t>(value.number());
}

namespace vetting {
namespace {

/// Throws unless every key of an option names one of the items.
template <class Items>
void require_known(const auto& option, const Items& items, std::string_view option_name) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  for (const auto& [name, unused] : option) {
    require(std::ranges::find(names, name) != names.end(), "{} names '{}', but the signature has only: {}", option_name,
            name, fmt::join(names, ", "));
  }
}

std::vector<Axis> read_axes(const CheckOptions& options) {
  std::vector<Axis> axes;
  for (const bool variant : {false, true}) {
    for (const auto& [name, values] : variant ? options.variants : options.params) {
      require(!values.empty(), "'{}' has no values to try", name);
      require(std::ranges::find(axes, name, &Axis::name) == axes.end(), "'{}' is given twice", name);
      axes.push_back({name, values, variant});
    }
  }
  return axes;
}

std::vector<Dimension> read_dimensions(const Problem& problem) {
  std::vector<Dimension> dimensions;
  for (std::size_t i = problem.axes.size(); i < problem.signature.variables.size(); ++i) {
    const std::string& name = problem.signature.variables[i];
    const auto given = problem.options.sizes.find(name);
    const SizeChoice choice = given == problem.options.sizes.end() ? SizeChoice() : given->second;
    require(choice.low >= 0 && choice.high.value_or(choice.low) >= choice.low &&
                std::ranges::all_of(choice.exact, [](std::int64_t size) { return size >= 0; }),
            "the sizes of '{}' must not be negative, and the lower limit comes first", name);
    const auto uses = [i](const Item& item) { return item.uses(i); };
    require(problem.job.reference.fills_outputs || std::ranges::any_of(problem.signature.inputs, uses),
            "no input has the dimension '{}'; write '?' for an output whose shape the reference decides", name);
    dimensions.push_back({name, choice});
  }
  require_known(problem.options.sizes, dimensions, "sizes");
  return dimensions;
}

Input read_input(const Problem& problem, std::size_t index) {
  Input input{problem.signature.inputs[index]};
  if (problem.options.args.contains(input.name)) input.argument = problem.options.args.at(input.name);
  const Argument& argument = input.argument;
  require(argument.low.value_or(-HUGE_VAL) < argument.high.value_or(HUGE_VAL),
          "the range of {} is empty: it includes its low end, and not its high end", input.name);
  if (argument.dtype && !input.scalar) input.dtype = argument.dtype;
  if (!argument.index.empty()) {
    const std::vector<std::string>& names = problem.signature.variables;
    input.index_bound.emplace(argument.index, [&](std::string_view name) {
      require(std::ranges::find(names, name) != names.end(), "{} indexes '{}', which is no dimension", input.name,
              name);
      return std::ranges::find(names, name) - names.begin();
    });
    if (!input.dtype && !problem.job.reference.slots) input.dtype = DType::int64;
  }
  if (!problem.options.examples.empty()) input.example = problem.options.examples[index];
  return input;
}

void validate(const Within& rule, std::string_view name) {
  for (const std::optional<double> bound : {rule.rtol, rule.atol, rule.ulp, rule.steps, std::optional(rule.scale)}) {
    require(!bound || (*bound >= 0 && std::isfinite(*bound)), "the tolerance of {} must be finite and not negative",
            name);
  }
  require(int(rule.rtol || rule.atol) + int(rule.ulp.has_value()) + int(rule.steps.has_value()) <= 1,
          "{} can have only one of rtol with atol, ulp, and steps", name);
}

Output read_output(const Problem& problem, const Item& item) {
  const CheckOptions& options = problem.options;
  Output output{item};
  if (options.outputs.contains(item.name)) output.rule = options.outputs.at(item.name);
  Within& rule = output.rule;
  if (!has_own_rule(rule)) {
    rule.rtol = options.rtol;
    rule.atol = options.atol;
  }
  validate(rule, item.name);
  output.in_place = position(problem.signature.inputs, item.name);
  if (options.alias.contains(item.name)) {
    output.alias = position(problem.signature.inputs, options.alias.at(item.name));
    require(output.alias.has_value(), "alias names '{}', which is no input", options.alias.at(item.name));
  }
  return output;
}

/// Extends the signature by a cotangent for each output and a gradient for each float input.
void add_gradients(Problem& problem) {
  const std::vector<Input> primal_inputs = problem.inputs;
  for (std::size_t i = 0; i < problem.outputs.size(); ++i) {
    const Output& output = problem.outputs[i];
    require(!output.in_place, "the gradients of an operation in place cannot be checked");
    Input cotangent{{.name = "grad of " + output.name, .dtype = output.dtype, .axes = output.axes}};
    cotangent.cotangent_of = i;
    problem.inputs.push_back(cotangent);
  }
  for (const Input& input : primal_inputs) {
    const DType dtype = input.example ? input.example->dtype : input.dtype.value_or(DType::float32);
    if (input.scalar || !is_inexact(dtype)) continue;
    problem.outputs.push_back(read_output(problem, {"grad of " + input.name, input.dtype, false, input.axes}));
    problem.outputs.back().gradient = true;
  }
  require(problem.outputs.back().gradient, "gradients need an input that is a float tensor");
  problem.signature.open = false;
}

std::optional<int> find_device(const CheckOptions& options) {
  for (const std::string& device : {options.device, options.reference_device}) {
    require(device == "cpu" || device == "cuda", R"(a device is "cpu", or "cuda" for the current GPU, but got "{}")",
            device);
  }
  require(options.device == "cuda" || options.reference_device == "cpu", R"(reference_device needs device="cuda")");
  if (options.device == "cpu") return std::nullopt;
  require(!options.huge_strides, "huge_strides needs more memory than a device can set aside");
  try {
    gpu::backend().wait_for_all();
    return gpu::backend().current_device();
  } catch (const CudaError& error) {
    throw Misuse(fmt::format(R"(cannot check on "cuda": {})", error.what()));
  }
}

void validate_limits(const CheckOptions& options) {
  require(options.concurrent >= 1 && options.concurrent <= 64, "concurrent must be from 1 to 64");
  require(options.memory_mib > 0 && options.timeout.value_or(1) > 0 && options.max_shapes.value_or(1) > 0,
          "memory_mib, timeout and max_shapes must be positive");
}

}  // namespace

std::int64_t Dimension::nearest(std::int64_t size) const {
  if (choice.exact.empty()) return std::clamp(size, choice.low, choice.high.value_or(std::max(size, choice.low)));
  return std::ranges::min(choice.exact, {}, [size](std::int64_t allowed) { return std::abs(allowed - size); });
}

Problem::Problem(const detail::Job& job, const detail::Stage& stage)
    : job(job), options(job.options), axes(read_axes(options)) {
  validate_limits(options);
  std::vector<std::string> names(axes.size());
  std::ranges::transform(axes, names.begin(), &Axis::name);
  signature = parse_signature(job.signature, options.scratch, names);
  assumed = parse_assumptions(options.assume, signature);
  dimensions = read_dimensions(*this);
  require(options.examples.empty() || options.examples.size() == signature.inputs.size(),
          "there are {} examples for {} inputs", options.examples.size(), signature.inputs.size());
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) inputs.push_back(read_input(*this, i));
  for (const Item& item : signature.outputs) outputs.push_back(read_output(*this, item));
  if (job.gradients) add_gradients(*this);
  require_known(options.args, inputs, "args");
  require_known(options.alias, outputs, "alias");
  std::vector<Output> nameable = outputs;
  while (signature.open && nameable.size() < 16) nameable.push_back(output(nameable.size()));
  require_known(options.outputs, nameable, "outputs");
  builds = make_builds(*this, stage);
  require(options.alias.empty() || kernel_fills_outputs(), "alias needs a kernel that writes into given outputs");
  device = find_device(options);
}

Output Problem::output(std::size_t index) const {
  return index < outputs.size() ? outputs[index] : read_output(*this, {.name = fmt::format("output {}", index)});
}

bool Problem::is_overwritten(std::size_t input) const {
  return std::ranges::any_of(outputs, [&](const Output& output) { return output.in_place == input; });
}

std::string spell(const Value& value) {
  const auto* text = std::get_if<std::string>(&value.variant());
  return text != nullptr ? *text : to_json(value);
}

}  // namespace vetting
}  // namespace opvet
