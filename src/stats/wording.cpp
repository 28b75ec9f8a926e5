#include "stats/wording.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace opvet::stats {

std::string percent(double share) {
  return fmt::format("{:.{}g}%", 100 * share + 0.0, share < 0.1 ? 2 : 3);  // Adding zero makes -0 print as 0.
}

std::string share_of_runs(Tally tally) {
  return fmt::format("{} of {}", tally.failures, count_of(tally.trials, "run"));
}

std::string rate_with_interval(Tally tally) {
  const Interval interval = rate_interval(tally);
  return fmt::format("{} (95% interval {} to {})", percent(tally.rate()), percent(interval.low),
                     percent(interval.high));
}

}  // namespace opvet::stats
