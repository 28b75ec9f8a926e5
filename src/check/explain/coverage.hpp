#pragma once

#include "check/trial/sweep.hpp"

namespace opvet::vetting {

/// Adds what the sweep covered, and what it did not, to the Report's notes and details.
void add_coverage(const Problem& problem, const Sweep& sweep, Report& report);

}  // namespace opvet::vetting
