#pragma once

#include "check/trial/sweep.hpp"

namespace opvet::vetting {

/// Makes the Report, running further cases to shrink and explain each fault. A replayed case is shown as it is.
Report explain(Workbench& bench, const Sweep& sweep, bool replayed);

}  // namespace opvet::vetting
