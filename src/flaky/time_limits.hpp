#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>

#include "process/suite.hpp"

namespace opvet::flaky {

/// Tells a test that hangs from one that is slow, by how long tests took when they did end.
class TimeLimits {
 public:
  /// `fixed` is the user's limit for a run. Without it, `patience` is the first one for tests never seen to end.
  TimeLimits(std::optional<double> fixed, double patience) : fixed_(fixed), patience_(patience) {}

  [[nodiscard]] double for_run(const process::Plan& plan, double slowdown) const;

  /// Whether an attempt that ran out of time took far longer than a healthy one can.
  [[nodiscard]] bool is_hang(const process::Attempt& attempt, double slowdown) const;

  void learn(const process::SuiteRun& run);
  void learn_start(double seconds) { overhead_ = std::max(overhead_, seconds); }

  [[nodiscard]] bool has_seen(const std::string& test) const { return seconds_.contains(test); }

 private:
  [[nodiscard]] double for_one_test() const { return 5 + 3 * overhead_ + 10 * longest_; }

  std::optional<double> fixed_;
  double patience_;
  std::unordered_map<std::string, double> seconds_;  ///< The longest that each test took.
  double longest_ = 0;   ///< Of all, since any test may be the one that pays for a shared fixture.
  double overhead_ = 0;  ///< The longest that a run took outside its tests.
};

}  // namespace opvet::flaky
