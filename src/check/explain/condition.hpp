#pragma once

#include <string>

#include "check/explain/groups.hpp"

namespace opvet::vetting {

/// What the cases with a fault have in common, and how well that tells them from the rest.
struct Condition {
  std::string text;  ///< Such as "n % 16 != 0 and the dtype is bfloat16"; empty when nothing separates them.
  int failing = 0;   ///< All of which meet the condition.
  int meeting = 0;
  int others = 0;
};

/// The condition also holds for the shrunk case, which is not counted.
[[nodiscard]] Condition find_condition(const Problem& problem, const std::vector<Record>& records, const Group& group,
                                       const Record& smallest);

}  // namespace opvet::vetting
