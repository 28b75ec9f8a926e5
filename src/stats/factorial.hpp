#pragma once

#include <cmath>

namespace opvet::stats {

/// Unlike std::lgamma, it writes to no global.
[[nodiscard]] inline double log_factorial(double n) {
  int sign = 0;
  return ::lgamma_r(n + 1, &sign);
}

}  // namespace opvet::stats
