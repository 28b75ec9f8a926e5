#pragma once

#include <vector>

namespace opvet::stats {

/// The middle value, or the mean of the middle two. NaN for no values; none of them may be NaN.
[[nodiscard]] double median(std::vector<double> values);

/// The point that Student's t distribution exceeds with probability `tail`.
[[nodiscard]] double student_bound(double degrees_of_freedom, double tail);

}  // namespace opvet::stats
