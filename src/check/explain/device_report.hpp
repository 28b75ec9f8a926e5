#pragma once

// What a check on a device adds to its Report.

#include "check/rig/device_lost.hpp"
#include "check/trial/workbench.hpp"

namespace opvet::vetting {

/// Nothing can run any more, so this holds the case that was running, and the faults seen before it as they were.
[[nodiscard]] Report report_lost_device(const Workbench& bench, const DeviceLost& lost);

/// Says whether the kernel was tried on a side stream, and if not, why.
void add_stream_coverage(const Workbench& bench, Report& report);

}  // namespace opvet::vetting
