#pragma once

#include <optional>
#include <vector>

#include "check/plan/point_picker.hpp"

namespace opvet::vetting {

/// The sizes that the examples have. Throws Misuse when they do not fit the signature.
[[nodiscard]] Point example_point(const Problem& problem);

/// The point of one entry of the `cases` option; the dimensions and parameters that it leaves out are picked.
/// Throws Misuse for an unknown name, or sizes that cannot be run.
[[nodiscard]] Point listed_point(const Problem& problem, std::size_t position, Dice& dice);

}  // namespace opvet::vetting
