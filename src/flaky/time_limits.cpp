#include "flaky/time_limits.hpp"

#include <algorithm>

namespace opvet::flaky {

double TimeLimits::for_run(const process::Plan& plan, double slowdown) const {
  if (fixed_) return *fixed_;
  double sum = 0;
  bool knows_all = true;
  for (const std::string& test : plan.tests) {
    const auto found = seconds_.find(test);
    knows_all = knows_all && found != seconds_.end();
    if (found != seconds_.end()) sum += found->second;
  }
  const double limit = slowdown * (for_one_test() + 4 * sum * (plan.twice ? 2 : 1));
  return knows_all ? limit : std::max(limit, patience_);
}

bool TimeLimits::is_hang(const process::Attempt& attempt, double slowdown) const {
  return fixed_ || (has_seen(attempt.test) && attempt.seconds > 0.9 * slowdown * for_one_test());
}

void TimeLimits::learn(const process::SuiteRun& run) {
  double outside = run.process.wall_seconds;
  for (const process::Attempt& attempt : run.attempts) {
    outside -= attempt.seconds;
    if (attempt.outcome == process::Outcome::timed_out) {
      // A run that was still getting through its tests is only long.
      if (!has_seen(attempt.test)) patience_ *= attempt.seconds < run.process.wall_seconds / 2 ? 1000 : 2;
      continue;
    }
    double& seconds = seconds_[attempt.test];
    seconds = std::max(seconds, attempt.seconds);
    longest_ = std::max(longest_, seconds);
  }
  learn_start(outside);
}

}  // namespace opvet::flaky
