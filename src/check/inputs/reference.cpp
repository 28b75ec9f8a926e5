#include "check/inputs/reference.hpp"

#include <algorithm>

#include "check/problem/builds.hpp"
#include "check/problem/numbers.hpp"
#include "tensor/convert.hpp"

namespace opvet::vetting {
namespace {

DType input_dtype(const Problem& problem, const Function& reference, const SortedSlots& slots, std::size_t i,
                  DType dtype) {
  if (problem.inputs[i].scalar) return dtype;
  if (reference.slots) return slots.inputs[i].dtype;
  if (&reference == &problem.job.float32_reference && is_inexact(dtype)) {
    return is_complex(dtype) ? DType::complex64 : DType::float32;
  }
  return reference_dtype(problem, dtype);
}

/// Cleared, so that a plain reference can add into them.
std::vector<Tensor> make_outputs(const Problem& problem, const SortedSlots& slots, const Sizes& sizes) {
  Point point{.choices = sizes.choices};
  for (const Dimension& dimension : problem.dimensions) point.sizes.push_back(sizes[dimension.name]);
  std::vector<Tensor> outputs;
  for (const Output& output : problem.outputs) {
    if (output.in_place) continue;
    outputs.emplace_back(*output.shape(variables(problem, point)), slots.outputs[outputs.size()].dtype);
    std::ranges::fill(bytes_of(outputs.back()), std::byte{0});
  }
  return outputs;
}

}  // namespace

DType reference_dtype(const Problem& problem, DType dtype) {
  if (is_inexact(dtype)) return wide_dtype(dtype);
  return problem.options.widen_integers && is_integer(dtype) && dtype != DType::uint64 ? DType::int64 : dtype;
}

Operand operand_of(const Tensor& tensor, bool scalar) { return {tensor, std::make_shared<Tensor>(tensor), scalar}; }

void insert_in_place(const Problem& problem, std::vector<Tensor>& results,
                     const std::function<Tensor(std::size_t)>& read_input) {
  if (results.size() >= problem.outputs.size()) return;
  for (std::size_t i = 0; i < problem.outputs.size() && i <= results.size(); ++i) {
    if (problem.outputs[i].in_place) results.insert(results.begin() + i, read_input(*problem.outputs[i].in_place));
  }
}

std::vector<Tensor> call_reference(const Problem& problem, const Function& reference, const Inputs& inputs,
                                   Primal primal) {
  const SortedSlots slots = reference.slots ? sort_slots(*reference.slots) : SortedSlots();
  Call call{.sizes = inputs.sizes};
  for (std::size_t i = 0; i < inputs.values.size(); ++i) {
    const bool cotangent = problem.inputs[i].cotangent_of.has_value();
    if (cotangent && primal == Primal::only) break;
    const Tensor& value = inputs.values[i];
    const DType dtype = input_dtype(problem, reference, slots, i, value.dtype());
    call.inputs.push_back(operand_of(converted(value, dtype), problem.inputs[i].scalar));
    call.cotangents += cotangent ? 1 : 0;
  }
  std::vector<Tensor> results;
  if (reference.fills_outputs) results = make_outputs(problem, slots, inputs.sizes);
  for (const Tensor& output : results) call.outputs.push_back(operand_of(output));
  if (problem.job.nudge_weights) problem.job.nudge_weights(inputs.weight_step, inputs.weight_draw);
  std::vector<Tensor> returned = raising("the reference", [&] { return reference.call(call); });
  if (!reference.fills_outputs) results = std::move(returned);
  insert_in_place(problem, results, [&](std::size_t input) { return copy_of(call.inputs[input].view); });
  return results;
}

}  // namespace opvet::vetting
