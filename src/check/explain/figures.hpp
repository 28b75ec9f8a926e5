#pragma once

#include "check/trial/sweep.hpp"

namespace opvet::vetting {

/// The cases by size, dtype and layout. After a failure, also by each dimension and by the kind of values.
[[nodiscard]] Figures draw_sweep(const Problem& problem, const Sweep& sweep);

}  // namespace opvet::vetting
