#pragma once

#include <cstddef>
#include <vector>

#include "perf/ratio.hpp"

namespace opvet::perf {

/// The timings of one benchmark, pair by pair, and the rule that says when they are enough.
///
/// The median of the pairs' ratios decides, as it ignores interruptions. It would also ignore code that is slow only
/// now and then, so the total times are watched too.
class Pairs {
 public:
  enum class Answer { unknown, not_slower, slower, slower_in_total };

  /// `alpha` is the chance that an interval ever misses the truth, however often it is looked at.
  Pairs(double margin, double alpha) : margin_(margin), alpha_(alpha) {}

  /// Both are finite and positive, and greater is slower.
  void add(double old_cost, double new_cost);

  [[nodiscard]] std::size_t size() const { return ratios_.size(); }
  [[nodiscard]] double margin() const { return margin_; }
  [[nodiscard]] double typical_old_cost() const;

  /// The interval is [0, infinity] while there are too few pairs.
  [[nodiscard]] Ratio ratio() const;
  [[nodiscard]] Ratio total_ratio() const;

  [[nodiscard]] Answer answer() const;

  /// About how many pairs an answer will take in all.
  [[nodiscard]] double pairs_needed() const;

 private:
  [[nodiscard]] bool total_looks_slower() const;

  double margin_;
  double alpha_;
  std::vector<double> ratios_;
  std::vector<double> old_costs_;
  double old_total_ = 0;
  double excess_ = 0;  ///< The sum of new minus old.
  double excess_squares_ = 0;
  double scale_ = 0;
};

}  // namespace opvet::perf
