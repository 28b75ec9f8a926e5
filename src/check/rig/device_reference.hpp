#pragma once

#include "opvet/detail/job.hpp"

namespace opvet::vetting {

/// The same job, but its references get copies of their operands on the current CUDA device. They throw DeviceLost.
[[nodiscard]] detail::Job with_reference_on_device(detail::Job job);

}  // namespace opvet::vetting
