#pragma once

#include "check/explain/deadline.hpp"
#include "check/explain/groups.hpp"

namespace opvet::vetting {

/// The smallest and plainest case found that shows the group's fault, described in full.
[[nodiscard]] Record shrink(Workbench& bench, const Group& group, const Deadline& deadline);

}  // namespace opvet::vetting
