#include "check/plan/case_list.hpp"

#include <algorithm>

#include "check/plan/given_cases.hpp"

namespace opvet::vetting {

using enum Family;

CaseList::CaseList(const Problem& problem, std::size_t build, Dice& dice)
    : problem_(problem), build_(build), rank_(problem.dimensions.size()), dice_(dice), picker_(problem, dice) {
  add_examples();
  choose_shapes();
}

std::optional<Point> CaseList::point_for(const Wish& wish) {
  return shapes_.empty() ? picker_.near(wish) : shapes_.front();
}

std::vector<std::vector<int>> CaseList::combinations(bool variants, const std::vector<int>& base, std::size_t most) {
  std::vector<std::vector<int>> all = {base};
  for (std::size_t axis = 0; axis < problem_.axes.size(); ++axis) {
    if (problem_.axes[axis].variant != variants) continue;
    std::vector<std::vector<int>> longer;
    for (std::vector<int> choices : all) {
      for (choices[axis] = 0; choices[axis] < std::ssize(problem_.axes[axis].values); ++choices[axis]) {
        longer.push_back(choices);
      }
    }
    while (longer.size() > most) longer.erase(longer.begin() + dice_.below(std::ssize(longer)));
    all = std::move(longer);
  }
  return all;
}

CaseList::Wish CaseList::spread(std::int64_t low, std::int64_t high) {
  Wish wish;
  for (std::size_t i = 0; i < rank_; ++i) {
    std::int64_t size = dice_.between(low, high);
    for (int retry = 0; retry < 4 && std::ranges::count(wish.sizes, size) > 0; ++retry) {
      size = dice_.between(low, high);
    }
    wish.sizes.push_back(size);
  }
  return wish;
}

CaseList::Wish CaseList::along(std::size_t dimension, std::int64_t size) {
  Wish wish = size > 1024 ? spread(2, rank_ > 3 ? 2 : 3) : spread(2, 5);
  wish.sizes[dimension] = size;
  wish.focus = dimension;
  return wish;
}

void CaseList::add(const Point& point, Case what, std::optional<std::size_t> climbs) {
  what.build = build_;
  what.point = point;
  what.layouts.resize(problem_.inputs.size() + problem_.outputs.size());
  if (!seen_.insert(what).second && !climbs) return;
  const bool placed = what.probe == Probe::stale || what.family == examples;
  if (!placed) what.at_end = what.at_end || dice_.below(3) > 0;
  what.seed = static_cast<std::uint32_t>(dice_.below(1 << 18));
  for (const std::vector<int>& choices : combinations(true, point.choices, 8)) {
    what.point.choices = choices;
    if (choices != point.choices && !elements_at(problem_, what.point)) continue;
    if (const auto allowed = conform(problem_, problem_.assumed, what)) cases_.push_back({*allowed, climbs});
  }
}

void CaseList::add(const Wish& wish, const Case& what, std::optional<std::size_t> climbs) {
  if (!shapes_.empty()) {
    if (!climbs) add(shapes_[next_shape_++ % shapes_.size()], what);
  } else if (const std::optional<Point> point = picker_.near(wish)) {
    add(*point, what, climbs);
  }
}

void CaseList::add_examples() {
  if (problem_.options.examples.empty()) return;
  Case what{.family = examples};
  for (const Input& input : problem_.inputs) {
    what.layouts.push_back({input.example && !input.example->is_contiguous() ? Layout::example : Layout::contiguous});
  }
  const Point point = example_point(problem_);
  add(point, what);
  add(point, {.probe = Probe::stale});
  if (problem_.options.max_shapes) shapes_.push_back(point);
}

/// Under `max_shapes`, every case takes one of the few most telling shapes.
void CaseList::choose_shapes() {
  if (!problem_.options.max_shapes) return;
  std::vector<Wish> wishes = {spread(3, 7), spread(33, 47), spread(1, 1)};
  for (const std::int64_t size : {1025, 0, 64, 8193, 17, 1}) {
    for (std::size_t dimension = 0; dimension < rank_; ++dimension) wishes.push_back(along(dimension, size));
  }
  for (const Wish& wish : wishes) {
    const std::optional<Point> point = picker_.near(wish);
    if (!point || std::ranges::count(shapes_, *point) > 0) continue;
    if (is_empty(problem_, *point)) {
      if (!problem_.assumed.nonempty && std::ssize(shapes_) + empty_shapes_ < *problem_.options.max_shapes) {
        ++empty_shapes_;
        add(*point, {});
      }
    } else if (std::ssize(shapes_) + empty_shapes_ < *problem_.options.max_shapes) {
      shapes_.push_back(*point);
    }
  }
  for (const Point& point : shapes_) add(point, {.at_end = true});
}

}  // namespace opvet::vetting
