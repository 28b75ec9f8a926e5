#pragma once

#include <string>
#include <vector>

#include "check/explain/deadline.hpp"
#include "check/explain/groups.hpp"

namespace opvet::vetting {

struct Excuses {
  std::vector<std::string> assume;  ///< The user's declarations, and then the new ones.
  std::vector<bool> excused;        ///< For each group: whether they make all its cases pass.
};

/// Finds the declarations that would excuse the faults, by running the failing cases under them.
[[nodiscard]] Excuses find_excuses(Workbench& bench, const std::vector<Group>& groups, const Deadline& deadline);

}  // namespace opvet::vetting
