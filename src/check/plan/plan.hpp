#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "check/plan/case.hpp"

namespace opvet::vetting {

struct PlannedCase {
  Case what;
  std::optional<std::size_t> climbs;  ///< It is a rung on this dimension's way up to the large sizes.
};

/// The cases for one dtype, in the order in which they run: given ones, sizes, values, layouts, then the rest.
/// It depends on nothing but its arguments.
[[nodiscard]] std::vector<PlannedCase> make_plan(const Problem& problem, std::size_t build, std::uint64_t seed);

/// The sizes that each dimension is taken through, in rising order.
[[nodiscard]] std::vector<std::int64_t> ladder(const Dimension& dimension);

}  // namespace opvet::vetting
