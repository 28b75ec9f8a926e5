#include "check/inputs/scalars.hpp"

#include "check/problem/numbers.hpp"
#include "opvet/generate.hpp"

namespace opvet::vetting {

Tensor make_scalar(const Problem& problem, const Case& of, const Inputs& known, std::size_t i, bool redrawn,
                   Dice& dice) {
  const Build& build = problem.builds[of.build];
  const Input& input = problem.inputs[i];
  const Argument& argument = input.argument;
  const DType dtype = build.inputs[i];
  if (of.listed != 0 && problem.options.cases[of.listed - 1].contains(input.name)) {
    const Value& value = problem.options.cases[of.listed - 1].at(input.name);
    const auto* truth = std::get_if<bool>(&value.variant());
    const double number = truth != nullptr ? *truth : value.number();
    return converted(TensorView(&number, {}), dtype);
  }
  if (const Maker& maker = argument.derived ? argument.derived : argument.custom) {
    return call_maker(problem, maker, known, input.name, {}, dtype);
  }
  const bool ranged = argument.low || argument.high;
  if (input.example && (of.family == Family::examples || (!ranged && argument.one_of.empty()))) {
    return converted(*input.example, dtype);
  }
  if (!argument.one_of.empty()) {
    const std::size_t choice = (of.seed >> 2 * i % 12) + (redrawn ? 1 : 0);
    return converted(TensorView(&argument.one_of[choice % argument.one_of.size()], {}), dtype);
  }
  GenerateOptions range{.seed = dice.bits()};
  if (dtype == DType::boolean) return make_tensor({}, dtype, range);
  if (ranged) {
    range.low = argument.low.value_or(argument.high.value_or(0) - 4);
    range.high = argument.high.value_or(argument.low.value_or(0) + 4);
    return make_tensor({}, is_float(dtype) ? DType::float32 : dtype, range);
  }
  // Mostly positive, since that is all that many operations accept.
  const bool negative = is_float(dtype) && dice.below(4) == 0;
  range.low = negative ? -2 : is_float(dtype) ? 0.0625 : 1;
  range.high = negative ? -0.0625 : is_float(dtype) ? 2 : 5;
  const bool as_case = is_float(dtype) && is_float(build.dtype) && size_of(build.dtype) == 2;
  return make_tensor({}, as_case ? build.dtype : is_float(dtype) ? DType::float32 : dtype, range);
}

}  // namespace opvet::vetting
