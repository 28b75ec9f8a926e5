#include "perf/pairs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "stats/quantile.hpp"
#include "stats/sequential.hpp"

namespace opvet::perf {

void Pairs::add(double old_cost, double new_cost) {
  if (ratios_.empty()) scale_ = std::min(old_cost, new_cost);
  ratios_.push_back(new_cost / old_cost);
  old_costs_.push_back(old_cost);
  const double excess = (new_cost - old_cost) / scale_;
  old_total_ += old_cost / scale_;
  excess_ += excess;
  excess_squares_ += excess * excess;
}

double Pairs::typical_old_cost() const { return stats::median(old_costs_); }

Ratio Pairs::ratio() const {
  const std::size_t rank = stats::median_rank(size(), alpha_);
  if (rank == 0) return {stats::median(ratios_), 0, std::numeric_limits<double>::infinity()};
  std::vector<double> sorted = ratios_;
  std::ranges::sort(sorted);
  return {stats::median(sorted), sorted[rank - 1], sorted[size() - rank]};
}

Ratio Pairs::total_ratio() const {
  const double bound = stats::symmetric_sum_bound(excess_squares_, 1, alpha_);
  return {1 + excess_ / old_total_, 1 + (excess_ - bound) / old_total_, 1 + (excess_ + bound) / old_total_};
}

// Three slow calls, all on the new side, are enough to put off a pass.
bool Pairs::total_looks_slower() const {
  return excess_ > margin_ * old_total_ && excess_ > 1.5 * std::sqrt(excess_squares_);
}

Pairs::Answer Pairs::answer() const {
  const Ratio typical = ratio();
  if (typical.low > 1 && typical.estimate > 1 + margin_ / 2) return Answer::slower;
  if (total_looks_slower()) return total_ratio().low > 1 ? Answer::slower_in_total : Answer::unknown;
  return typical.high < 1 + margin_ ? Answer::not_slower : Answer::unknown;
}

double Pairs::pairs_needed() const {
  const double count = double(size());
  const double fewest = std::max(double(stats::fewest_for_median(alpha_)), 1.5 * count);
  if (size() < 3) return fewest;
  const double estimate = stats::median(ratios_);
  std::vector<double> distances = ratios_;
  for (double& distance : distances) distance = std::abs(distance - estimate);
  const double error_of_one = 1.86 * stats::median(distances);  // Over the root of the count, the median's own.
  // Only the part of the estimate that stands clear of its error can be counted on to shorten the wait.
  const double doubt = 2 * error_of_one / std::sqrt(count);
  const double change = estimate - 1 - std::clamp(estimate - 1, -doubt, doubt);
  const double room = std::max(change, margin_ - change);
  const double errors_in_interval = std::sqrt(2 * std::log(20 / alpha_));
  return std::max(fewest, std::pow(errors_in_interval * error_of_one / room, 2));
}

}  // namespace opvet::perf
