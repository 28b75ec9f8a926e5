#pragma once

#include "check/inputs/inputs.hpp"
#include "check/plan/dice.hpp"

namespace opvet::vetting {

/// Input `i`, rounded as the kernel will see it. Scalars keep their own range whatever the family. When `redrawn`, one
/// with listed values takes the next of them.
[[nodiscard]] Tensor make_scalar(const Problem& problem, const Case& of, const Inputs& known, std::size_t i,
                                 bool redrawn, Dice& dice);

}  // namespace opvet::vetting
