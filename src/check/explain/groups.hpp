#pragma once

#include <vector>

#include "check/trial/sweep.hpp"

namespace opvet::vetting {

/// The cases that show one fault: one kind, in one operand.
struct Group {
  Finding fault;                        ///< As the first of them showed it.
  std::vector<const Record*> cases;     ///< In the order in which they ran.
  std::vector<const Record*> symptoms;  ///< Cases whose other faults this one accounts for.
};

/// Causes come before their effects.
[[nodiscard]] std::vector<Group> group_faults(const Problem& problem, const std::vector<Record>& records);

/// For ordering cases: the elements of their inputs.
[[nodiscard]] std::int64_t weight(const Problem& problem, const Case& of);

}  // namespace opvet::vetting
