#pragma once

#include <set>

#include "check/plan/plan.hpp"
#include "check/plan/point_picker.hpp"

namespace opvet::vetting {

/// Turns wishes into cases that the problem allows, each once and for every variant. It starts with the examples.
class CaseList {
 public:
  using Wish = PointPicker::Wish;

  CaseList(const Problem& problem, std::size_t build, Dice& dice);

  /// All dimensions in one range, and different where it allows, so that no two can be confused.
  [[nodiscard]] Wish spread(std::int64_t low, std::int64_t high);

  /// One dimension of this size, and the others small.
  [[nodiscard]] Wish along(std::size_t dimension, std::int64_t size);

  /// Where a case with this wish would go, if anywhere.
  [[nodiscard]] std::optional<Point> point_for(const Wish& wish);

  /// Every combination of the values of the variants, or of the parameters, or a sample of `most`. The other axes keep
  /// their choice in `base`.
  [[nodiscard]] std::vector<std::vector<int>> combinations(bool variants, const std::vector<int>& base,
                                                           std::size_t most);

  /// Draws the placement and the seed.
  void add(const Point& point, Case what, std::optional<std::size_t> climbs = {});
  void add(const Wish& wish, const Case& what, std::optional<std::size_t> climbs = {});

  [[nodiscard]] std::vector<PlannedCase> take() { return std::move(cases_); }

 private:
  void add_examples();
  void choose_shapes();

  const Problem& problem_;
  std::size_t build_;
  std::size_t rank_;
  Dice& dice_;
  PointPicker picker_;
  std::vector<Point> shapes_;
  std::int64_t empty_shapes_ = 0;
  std::size_t next_shape_ = 0;
  std::set<Case> seen_;
  std::vector<PlannedCase> cases_;
};

}  // namespace opvet::vetting
