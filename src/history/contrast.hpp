#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "stats/binomial.hpp"

namespace opvet::history {

/// A test's runs, divided into those that a cause would make fail and the rest.
struct Contrast {
  stats::Tally suspect, rest;

  [[nodiscard]] bool is_perfect() const { return suspect.passes() == 0 && rest.failures == 0; }

  /// The log-likelihood of the runs when each side has a rate of its own; 0 for a perfect division.
  [[nodiscard]] double fit() const { return fit_of(suspect) + fit_of(rest); }

  /// Fisher's p where that is below `bar`, and otherwise 1.
  [[nodiscard]] double p_below(double bar) const {
    if (suspect.rate() <= rest.rate() || rest.trials == 0) return 1;
    if (std::exp(stats::log_share_chance(suspect, rest)) >= bar) return 1;
    const double p = stats::fisher_p(suspect, rest);
    return p < bar ? p : 1;
  }

  /// Whether any placing of the failures could make this division as striking as `p`. One that could not is no further
  /// chance of a false finding, and need not be paid for (Tarone's correction).
  [[nodiscard]] bool could_reach(double p) const {
    const std::int64_t failures = suspect.failures + rest.failures;
    const std::int64_t most = std::min(failures, suspect.trials);
    return stats::log_share_chance({most, suspect.trials}, {failures - most, rest.trials}) <= std::log(p) + 1e-9;
  }

  [[nodiscard]] static double fit_of(stats::Tally tally) {
    const auto term = [&](double count) { return count == 0 ? 0 : count * std::log(count / tally.trials); };
    return term(tally.failures) + term(tally.passes());
  }
};

/// Two accounts whose fits differ by less than this, a likelihood ratio of about 7, are not told apart.
inline constexpr double close_fit = 2;

/// A well-mixed number for each run. The sum over a set of runs names that set.
[[nodiscard]] inline std::uint64_t mark_of(int run) {
  std::uint64_t mark = (static_cast<std::uint64_t>(run) + 1) * 0x9E3779B97F4A7C15;
  for (int round = 0; round < 2; ++round) mark = (mark ^ (mark >> 31)) * 0xD6E8FEB86659FD93;
  return mark ^ (mark >> 32);
}

}  // namespace opvet::history
