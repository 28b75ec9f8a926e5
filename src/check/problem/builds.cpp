#include "check/problem/builds.hpp"

#include <algorithm>

#include "check/problem/misuse.hpp"

namespace opvet::vetting {
namespace {

using Role = Slot::Role;

bool is_tensor(const Slot& slot) { return slot.role == Role::input || slot.role == Role::in_place; }

/// The first float dtype among them, or else the first.
std::optional<DType> leading(const std::vector<DType>& dtypes) {
  const auto found = std::ranges::find_if(dtypes, is_inexact);
  if (found != dtypes.end()) return *found;
  return dtypes.empty() ? std::nullopt : std::optional(dtypes.front());
}

void require_fit(const Problem& problem, const Function& function, bool is_kernel) {
  if (!function.slots) return;
  const std::string_view who = is_kernel ? "kernel" : "reference";
  const SortedSlots slots = sort_slots(*function.slots);
  const std::size_t axes = problem.options.params.size() + (is_kernel ? problem.options.variants.size() : 0);
  require(slots.inputs.size() == problem.inputs.size() + axes,
          "the {} takes {} inputs and parameters, but {} are described", who, slots.inputs.size(),
          problem.inputs.size() + axes);
  for (std::size_t i = 0; i < slots.inputs.size(); ++i) {
    const bool tensor = i < problem.inputs.size() && !problem.inputs[i].scalar;
    require(is_tensor(slots.inputs[i]) == tensor, "the {} must take its argument {} as a {}", who, i,
            tensor ? "view" : "number");
    require(!problem.is_overwritten(i) || slots.inputs[i].role == Role::in_place,
            "the {} must take its argument {} as InOut, since it is also an output", who, i);
  }
  const auto apart = std::ranges::count_if(problem.outputs, [](const Output& output) { return !output.in_place; });
  require(!function.fills_outputs || std::ssize(slots.outputs) == apart,
          "the {} takes {} outputs, but {} are described", who, slots.outputs.size(), apart);
  require(slots.scratch.size() == (is_kernel ? problem.signature.scratch.size() : 0),
          "the {} takes {} scratch buffers, which is not what the scratch option describes", who, slots.scratch.size());
  const auto shaped = [](const Output& output) { return output.axes.has_value(); };
  require(is_kernel || !function.fills_outputs || std::ranges::all_of(problem.outputs, shaped),
          "a reference that decides an output's shape must return its results as opvet::Tensor");
}

DType agreed(const Item& item, const Slot& slot) {
  require(item.scalar || item.dtype.value_or(slot.dtype) == slot.dtype, "{} is declared as {}, but the kernel takes {}",
          item.name, name(item.dtype.value_or(slot.dtype)), name(slot.dtype));
  if (!item.scalar) return slot.dtype;
  // A scalar is rounded as the kernel will see it, so that the reference gets the same number.
  return slot.dtype == DType::float32 && item.dtype == DType::float64 ? DType::float32 : *item.dtype;
}

Build typed_build(const Problem& problem, const Function& kernel) {
  const SortedSlots slots = sort_slots(*kernel.slots);
  Build build{.kernel = &kernel};
  std::vector<DType> tensors;
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    build.inputs.push_back(agreed(problem.inputs[i], slots.inputs[i]));
    if (!problem.inputs[i].scalar) tensors.push_back(build.inputs[i]);
  }
  auto slot = slots.outputs.begin();
  for (const Output& output : problem.outputs) {
    if (output.in_place) {
      build.outputs.emplace_back(build.inputs[*output.in_place]);
    } else {
      build.outputs.push_back(kernel.fills_outputs ? agreed(output, *slot++) : output.dtype);
    }
  }
  for (std::size_t i = 0; i < slots.scratch.size(); ++i) {
    build.scratch.push_back(agreed(problem.signature.scratch[i], slots.scratch[i]));
  }
  for (const Slot& output : slots.outputs) tensors.push_back(output.dtype);
  build.dtype = leading(tensors).value_or(DType::float32);
  return build;
}

/// The float dtype of the examples, which the check's dtypes replace.
std::optional<DType> example_dtype(const Problem& problem) {
  std::vector<DType> dtypes;
  for (const Input& input : problem.inputs) {
    if (input.example && !input.scalar && is_inexact(input.example->dtype)) dtypes.push_back(input.example->dtype);
  }
  return leading(dtypes);
}

Build untyped_build(const Problem& problem, const Function& kernel, DType dtype) {
  Build build{.dtype = dtype, .kernel = &kernel};
  for (const Input& input : problem.inputs) {
    const bool own = input.example && input.example->dtype != example_dtype(problem);
    build.inputs.push_back(input.dtype.value_or(own ? input.example->dtype : dtype));
  }
  for (const Output& output : problem.outputs) {
    build.outputs.push_back(output.in_place ? build.inputs[*output.in_place] : output.dtype);
  }
  for (const Item& item : problem.signature.scratch) build.scratch.push_back(item.dtype.value_or(dtype));
  return build;
}

}  // namespace

SortedSlots sort_slots(const std::vector<Slot>& slots) {
  SortedSlots sorted;
  for (const Slot& slot : slots) {
    if (slot.role == Role::stream) continue;
    (slot.role == Role::output    ? sorted.outputs
     : slot.role == Role::scratch ? sorted.scratch
                                  : sorted.inputs)
        .push_back(slot);
  }
  return sorted;
}

std::vector<Build> make_builds(const Problem& problem, const detail::Stage& stage) {
  require_fit(problem, problem.job.reference, false);
  std::vector<DType> dtypes(problem.options.dtypes.size());
  std::ranges::transform(problem.options.dtypes, dtypes.begin(), parse_dtype);
  std::vector<Build> builds;
  if (!stage.kernels.at(0).slots) {
    if (dtypes.empty()) dtypes.push_back(example_dtype(problem).value_or(DType::float32));
    for (const DType dtype : dtypes) builds.push_back(untyped_build(problem, stage.kernels[0], dtype));
    return builds;
  }
  for (const Function& kernel : stage.kernels) {
    require_fit(problem, kernel, true);
    const Build build = typed_build(problem, kernel);
    if (dtypes.empty() || std::ranges::count(dtypes, build.dtype) > 0) builds.push_back(build);
  }
  for (const DType dtype : dtypes) {
    require(std::ranges::count(builds, dtype, &Build::dtype) > 0,
            "the kernel is not compiled for {}: write it as []<class T>(...) and call check<Types...>", name(dtype));
  }
  return builds;
}

}  // namespace opvet::vetting
