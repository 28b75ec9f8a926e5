#pragma once

#include <string>

#include "stats/binomial.hpp"

namespace opvet::stats {

/// "5.8%".
[[nodiscard]] std::string percent(double share);

/// "3 of 20 runs".
[[nodiscard]] std::string share_of_runs(Tally tally);

/// "15% (95% interval 3.2% to 37.9%)".
[[nodiscard]] std::string rate_with_interval(Tally tally);

}  // namespace opvet::stats
