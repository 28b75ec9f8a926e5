#include "opvet/detail/adapt.hpp"

namespace opvet::detail {

const TensorView& Cursor::tensor(Slot::Role role) {
  if (role == Slot::Role::output) return call_.outputs.at(outputs_++).view;
  if (role == Slot::Role::scratch) return call_.scratch.at(scratch_++).view;
  return call_.inputs.at(inputs_++).view;
}

Value Cursor::value() {
  if (inputs_ == call_.inputs.size()) {
    const Sizes& sizes = call_.sizes;
    return sizes.values.at(sizes.values.size() - sizes.choices.size() + choices_++).value;
  }
  const TensorView& scalar = call_.inputs[inputs_++].view;
  if (scalar.dtype == DType::boolean) return In<bool>(scalar)();
  if (scalar.dtype == DType::int64) return In<std::int64_t>(scalar)();
  return In<double>(scalar)();
}

}  // namespace opvet::detail
