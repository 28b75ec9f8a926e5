#include "stats/binomial.hpp"

#include <algorithm>
#include <array>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include "stats/factorial.hpp"

namespace opvet::stats {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

/// The rate at which so few failures have the chance `tail`.
double upper_limit(Tally tally, double tail) {
  if (tally.passes() == 0) return 1;
  return boost::math::ibetac_inv(static_cast<double>(tally.failures + 1), static_cast<double>(tally.passes()), tail,
                                 InDoubles());
}

/// Explaining a history asks for millions.
double tabulated_log_factorial(std::int64_t n) {
  static const auto table = [] {
    std::array<double, 4096> values{};
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = log_factorial(static_cast<double>(k));
    return values;
  }();
  return n < std::ssize(table) ? table[n] : log_factorial(static_cast<double>(n));
}

double log_ways(Tally tally) {
  return tabulated_log_factorial(tally.trials) - tabulated_log_factorial(tally.failures) -
         tabulated_log_factorial(tally.passes());
}

/// Sums from the given share upwards, where the terms only fall.
double falling_tail(Tally a, Tally b) {
  double sum = 0;
  for (double term = std::exp(log_share_chance(a, b)); term > sum * 1e-17; ++a.failures, --b.failures) {
    sum += term;
    term *= static_cast<double>(a.passes()) * b.failures / (static_cast<double>(a.failures + 1) * (b.passes() + 1));
  }
  return sum;
}

}  // namespace

Interval rate_interval(Tally tally, double confidence) {
  const double tail = (1 - confidence) / 2;
  return {1 - upper_limit({tally.passes(), tally.trials}, tail), upper_limit(tally, tail)};
}

double rate_upper_bound(Tally tally, double confidence) { return upper_limit(tally, 1 - confidence); }

double log_share_chance(Tally a, Tally b) { return log_ways(a) + log_ways(b) - log_ways(a + b); }

double fisher_p(Tally higher, Tally lower) {
  if (higher.failures == 0 || lower.passes() == 0) return 1;
  if (higher.rate() > lower.rate()) return std::min(falling_tail(higher, lower), 1.0);
  return 1 - falling_tail({lower.failures + 1, lower.trials}, {higher.failures - 1, higher.trials});
}

}  // namespace opvet::stats
