// The usual way to test a kernel, with the sizes and tolerances of peers.py.

#include <algorithm>
#include <array>
#include <cfenv>

#include "check/inputs/reference.hpp"
#include "check/problem/numbers.hpp"
#include "opvet/compare.hpp"
#include "tensor/convert.hpp"
#include "zoo.hpp"

namespace zoo {
namespace {

using namespace opvet;
using namespace opvet::vetting;

/// A cleared buffer with room on both sides, as the heap usually has.
Operand roomy(const Shape& shape, DType dtype) {
  constexpr std::size_t margin = 256;
  const auto memory = std::make_shared<std::vector<std::byte>>(element_count(shape) * size_of(dtype) + 2 * margin);
  return {TensorView(memory->data() + margin, dtype, shape), memory};
}

Case case_of(const Problem& problem, std::size_t trial) {
  Case made{.layouts = std::vector<Layout>(problem.inputs.size() + problem.outputs.size()),
            .seed = static_cast<std::uint32_t>(12 * problem.options.seed + trial)};
  std::vector<Size>& sizes = made.point.sizes;
  sizes.assign(problem.dimensions.size(), std::array{5, 32, 100, 4}.at(trial % 4));
  if (trial % 4 == 3) sizes[sizes.size() - 1 - trial / 4 % sizes.size()] = 1024;
  for (const Axis& axis : problem.axes) made.point.choices.push_back(static_cast<int>(trial % axis.values.size()));
  return made;
}

Tensor call_kernel(const Problem& problem, const Case& of, const Inputs& inputs, const Shape& shape) {
  const Build& build = problem.builds[0];
  Call call{.outputs = {roomy(shape, *build.outputs[0])}, .sizes = inputs.sizes};
  for (std::size_t i = 0; i < inputs.values.size(); ++i) {
    const Tensor& value = inputs.values[i];
    Operand& operand = call.inputs.emplace_back(roomy(value.shape(), value.dtype()));
    std::ranges::copy(bytes_of(value), static_cast<std::byte*>(const_cast<void*>(operand.view.data)));
    operand.scalar = problem.inputs[i].scalar;
  }
  for (std::size_t i = 0; i < build.scratch.size(); ++i) {
    call.scratch.push_back(roomy(*problem.signature.scratch[i].shape(variables(problem, of.point)), build.scratch[i]));
  }
  build.kernel->call(call);
  std::fesetround(FE_TONEAREST);  // One of the faults leaves it changed.
  return copy_of(call.outputs[0].view);
}

}  // namespace

PeerVerdicts ask_peers(const detail::Job& job) {
  const Problem problem(job, job.stages[0]);
  PeerVerdicts verdicts;
  for (std::size_t trial = 0; trial < 12; ++trial) {
    const Case of = case_of(problem, trial);
    const Inputs inputs = *make_inputs(problem, of, {});
    const Tensor exact = call_reference(problem, job.reference, inputs)[0];
    const Tensor actual = call_kernel(problem, of, inputs, exact.shape());
    const Tensor expected = converted(exact, actual.dtype());
    // With no tolerance given, `compare` takes those of torch.testing.
    verdicts.assert_close &= compare(actual, expected, {.equal_nan = true}).verdict != Verdict::fail;
    verdicts.loose &=
        compare(actual, expected, {.rtol = 1e-2, .atol = 1e-2, .equal_nan = true}).verdict != Verdict::fail;
  }
  return verdicts;
}

}  // namespace zoo
