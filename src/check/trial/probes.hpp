#pragma once

// Experiments that take several inputs. Each starts from a case that the kernel got right.

#include <vector>

#include "check/trial/workbench.hpp"

namespace opvet::vetting {

/// A, then B at the same addresses, then A again. B differs from A in everything, and then in each one thing.
[[nodiscard]] std::vector<Finding> probe_stale(Workbench& bench, Rig& rig, Oracle& oracle,
                                               const std::vector<Tensor>& first_outputs);

/// The kernel is called on a side stream, behind the delayed producer of its operands.
[[nodiscard]] std::vector<Finding> probe_stream(Workbench& bench, Rig& rig, Oracle& oracle);

/// Several threads call the kernel at once, each on operands of its own.
[[nodiscard]] std::vector<Finding> probe_concurrent(Workbench& bench, const Truth& truth);

}  // namespace opvet::vetting
