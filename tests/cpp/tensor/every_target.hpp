#pragma once

#include <gtest/gtest.h>

#include "tensor/simd_targets.hpp"
// The list of targets must come first.
#include <hwy/targets.h>

namespace opvet {

/// Runs `test` once for each Highway target that opvet is built for and this processor has.
template <class Test>
void on_every_target(const Test& test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
    hwy::SetSupportedTargetsForTest(0);
  }
}

}  // namespace opvet
