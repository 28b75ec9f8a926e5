#pragma once

#include <cstdint>

namespace opvet::stats {

/// Failures among trials.
struct Tally {
  std::int64_t failures = 0;
  std::int64_t trials = 0;

  [[nodiscard]] std::int64_t passes() const { return trials - failures; }
  /// 0 for no trials.
  [[nodiscard]] double rate() const { return trials == 0 ? 0 : static_cast<double>(failures) / trials; }

  Tally& operator+=(Tally other) { return *this = *this + other; }
  friend Tally operator+(Tally a, Tally b) { return {a.failures + b.failures, a.trials + b.trials}; }
  friend Tally operator-(Tally a, Tally b) { return {a.failures - b.failures, a.trials - b.trials}; }
};

struct Interval {
  double low = 0;
  double high = 1;
};

/// The exact (Clopper-Pearson) two-sided interval of the failure rate.
[[nodiscard]] Interval rate_interval(Tally tally, double confidence = 0.95);

/// The exact one-sided bound: 0.058 for 50 clean trials, and 1 for none.
[[nodiscard]] double rate_upper_bound(Tally tally, double confidence = 0.95);

/// Fisher's exact one-sided test: the chance that `higher` gets this many of the failures or more, when both fail
/// alike.
[[nodiscard]] double fisher_p(Tally higher, Tally lower);

/// The logarithm of the chance that `a` gets exactly its share of the failures, when both fail alike. Its exponential
/// is a quick lower bound of `fisher_p`.
[[nodiscard]] double log_share_chance(Tally a, Tally b);

}  // namespace opvet::stats
