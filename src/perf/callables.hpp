#pragma once

#include <functional>
#include <string_view>

#include "opvet/speed.hpp"

namespace opvet::perf {

/// compare_speed, on any clock that counts seconds.
Report compare_callables(const detail::Timed& old_code, const detail::Timed& new_code, const SpeedOptions& options,
                         const std::function<double()>& clock, std::uint64_t seed);

}  // namespace opvet::perf
