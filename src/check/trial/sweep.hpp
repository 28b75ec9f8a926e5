#pragma once

#include <vector>

#include "check/trial/workbench.hpp"

namespace opvet::vetting {

struct Record {
  Case what;
  Outcome outcome;
};

/// All that running the plans showed.
struct Sweep {
  std::vector<Record> records;
  std::vector<Finding> weaknesses;  ///< Why the cases that passed prove nothing.
};

/// Runs every dtype's plan. Throws Misuse when the reference never fits the signature.
[[nodiscard]] Sweep run_sweep(Workbench& bench);

/// Runs one case, as OPVET_CASE asks.
[[nodiscard]] Sweep run_alone(Workbench& bench, const Case& of);

}  // namespace opvet::vetting
