#pragma once

#include "cuda/scan.hpp"

namespace opvet::gpu {

/// All of the Scan of two non-empty tensors of one shape, but its tally.
[[nodiscard]] Scan plan_scan(const TensorView& actual, const TensorView& expected, const Rule& rule);

}  // namespace opvet::gpu
