#pragma once

#include "flaky/lab.hpp"

namespace opvet::flaky {

/// Runs the other tests in blocks, each followed by the victim. That finds a polluter without running the whole suite,
/// leaves little to bisect, and seldom lets a third test clean up in between. It takes Ordering::exact.
class Sweep {
 public:
  /// `base` runs the victim alone.
  Sweep(Lab& lab, Conditions base);

  /// The likeliest suspects come first. After the first pass over the suite, the order is random.
  [[nodiscard]] Conditions next();

  /// Learns from any run of the victim how long runs and tests take.
  void learn(const Conditions& conditions, const Observation& observation);

  [[nodiscard]] bool covered_all() const { return covered_all_; }
  [[nodiscard]] double seconds() const { return test_seconds_; }

 private:
  Lab& lab_;
  Conditions base_;
  std::vector<Test> left_;  ///< Blocks are taken from the back.
  bool covered_all_ = false;
  double overhead_ = 0;  ///< The time of a run of the victim alone.
  double test_seconds_ = 0;
  std::int64_t tests_run_ = 0;
};

}  // namespace opvet::flaky
