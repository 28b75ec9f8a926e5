#pragma once

#include <span>
#include <vector>

#include "check/oracle/truth.hpp"

namespace opvet::vetting {

/// One 16-bit result may be off by a few roundings, which hides a factor that is wrong by 1%; but roundings go both
/// ways. When nearly all results are too large, or too small, by more than a shared rounding explains, gives the parts
/// that are. Otherwise gives none.
[[nodiscard]] std::vector<std::size_t> drifting_parts(const Truth& truth, std::size_t output,
                                                      std::span<const double> got);

}  // namespace opvet::vetting
