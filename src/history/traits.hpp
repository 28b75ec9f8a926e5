#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "opvet/machine.hpp"

namespace opvet::history {

/// Machines, as indices, that one feature, value or threshold picks out of those that tell about it.
struct Group {
  std::vector<int> members;
  int among = 0;  ///< The group that holds the members and those that differ. Group 0 is all machines.
};

/// A fact or version that a run lacks is unknown, not different: a failure may have kept it from being recorded.
[[nodiscard]] std::vector<Group> machine_groups(std::span<const Machine> machines);

/// Something that every failing machine has one way, and every passing machine another.
struct Separator {
  std::string name;
  std::string failing, passing;  ///< The values; "present" and "absent" for a CPU feature.
  bool is_cpu_feature = false;
};

struct Sides {
  std::vector<const Machine*> failing, passing;
};

/// All separators, the most plausible first. `clues` is the test's id and message, in which a feature may be named.
[[nodiscard]] std::vector<Separator> separators(const Sides& sides, std::string_view clues);

/// A capability that every passing machine has and no failing one.
[[nodiscard]] std::optional<std::string> gate_for(const Sides& sides, std::string_view clues);

}  // namespace opvet::history
