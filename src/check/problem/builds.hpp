#pragma once

#include <vector>

#include "check/problem/problem.hpp"

namespace opvet::vetting {

/// Settles the dtype of every operand for each dtype of the check, from the signature, the examples and the parameter
/// types of a C++ kernel. Throws Misuse where they disagree.
[[nodiscard]] std::vector<Build> make_builds(const Problem& problem, const detail::Stage& stage);

/// The slots of a C++ callable, by what they are for.
struct SortedSlots {
  std::vector<Slot> inputs;  ///< Followed by those for parameters and variants.
  std::vector<Slot> outputs;
  std::vector<Slot> scratch;
};

[[nodiscard]] SortedSlots sort_slots(const std::vector<Slot>& slots);

}  // namespace opvet::vetting
