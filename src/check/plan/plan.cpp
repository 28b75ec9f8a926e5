#include "check/plan/plan.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "check/plan/given_cases.hpp"
#include "check/plan/layouts.hpp"
#include "check/plan/point_picker.hpp"

namespace opvet::vetting {
namespace {

using enum Family;
using Wish = PointPicker::Wish;

/// Around the lane counts and tile sizes in use, then past the switches at 1024, 8192 and 65,535.
constexpr std::array<std::int64_t, 36> rungs = {0,   1,   2,   3,   4,   5,   6,   7,   8,    9,    12,   15,
                                                16,  17,  24,  31,  32,  33,  48,  63,  64,   65,   80,   100,
                                                127, 128, 129, 255, 256, 257, 512, 513, 1025, 2049, 4096, 8193};
constexpr std::int64_t huge_size = 65537;

constexpr std::array value_families = {positive,       negative, tiny,     wide,     large,    large_positive,
                                       large_negative, offset,   few,      halfway,  binades,  constant,
                                       ones,           zeros,    nan_head, nan_body, nan_tail, infinities};

/// Every combination of the values of some axes, or a sample of `most`; the other axes keep their choice in `base`.
std::vector<std::vector<int>> combinations(const Problem& problem, bool variants, const std::vector<int>& base,
                                           std::size_t most, Dice& dice) {
  std::vector<std::vector<int>> all = {base};
  for (std::size_t axis = 0; axis < problem.axes.size(); ++axis) {
    if (problem.axes[axis].variant != variants) continue;
    std::vector<std::vector<int>> longer;
    for (std::vector<int> choices : all) {
      for (choices[axis] = 0; choices[axis] < std::ssize(problem.axes[axis].values); ++choices[axis]) {
        longer.push_back(choices);
      }
    }
    while (longer.size() > most) longer.erase(longer.begin() + dice.below(std::ssize(longer)));
    all = std::move(longer);
  }
  return all;
}

class Planner {
 public:
  Planner(const Problem& problem, std::size_t build, std::uint64_t seed)
      : problem_(problem), build_(build), rank_(problem.dimensions.size()), dice_({seed, 1}), picker_(problem, dice_) {}

  std::vector<PlannedCase> plan() && {
    add_examples();
    choose_shapes();
    for (int i = 0; i < 3; ++i) add(spread(3 + 4 * i, 7 + 6 * i), {.probe = Probe::stale});
    for (std::size_t dimension = 0; dimension < rank_; ++dimension) add_ladder(dimension);
    for (const Family family : value_families) add_family(family);
    add_patterns();
    add_layouts();
    add_tiles();
    add_parameters();
    add_probes();
    add_listed();
    return std::move(cases_);
  }

 private:
  /// All dimensions in one range, and different where it allows, so that no two can be confused.
  Wish spread(std::int64_t low, std::int64_t high) {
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

  Wish along(std::size_t dimension, std::int64_t size) {
    Wish wish = size > 1024 ? spread(2, rank_ > 3 ? 2 : 3) : spread(2, 5);
    wish.sizes[dimension] = size;
    wish.focus = dimension;
    return wish;
  }

  /// Draws the placement and the seed, unless the case is the first: that one is as plain as can be.
  void add(const Point& point, Case what, std::optional<std::size_t> climbs = {}) {
    what.build = build_;
    what.point = point;
    what.layouts.resize(problem_.inputs.size() + problem_.outputs.size());
    if (!seen_.insert(what).second && !climbs) return;
    const bool placed = what.probe == Probe::stale || what.family == examples;
    if (!placed) what.at_end = what.at_end || dice_.below(3) > 0;
    what.seed = static_cast<std::uint32_t>(dice_.below(1 << 18));
    for (const std::vector<int>& choices : combinations(problem_, true, point.choices, 8, dice_)) {
      what.point.choices = choices;
      if (choices != point.choices && !elements_at(problem_, what.point)) continue;
      if (const auto allowed = conform(problem_, problem_.assumed, what)) cases_.push_back({*allowed, climbs});
    }
  }

  void add(const Wish& wish, const Case& what, std::optional<std::size_t> climbs = {}) {
    if (!shapes_.empty()) {
      if (!climbs) add(shapes_[next_shape_++ % shapes_.size()], what);
    } else if (const std::optional<Point> point = picker_.near(wish)) {
      add(*point, what, climbs);
    }
  }

  void add_examples() {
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
  void choose_shapes() {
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

  void add_ladder(std::size_t dimension) {
    // The other dimensions stay put on the upper rungs, so that the growth of the time a call takes can be read off.
    Wish upper = along(dimension, huge_size);
    upper.costly = true;
    const std::vector<std::int64_t> sizes = ladder(problem_.dimensions[dimension]);
    for (const std::int64_t size : sizes) {
      const bool minor = size > 1 && size < 1024 && size % 16 != 1 && size != 8 && size != 64;
      if (minor && sizes.size() > 12 && dice_.below(std::ssize(problem_.dimensions)) > 2) continue;
      Wish wish = size >= 512 ? upper : along(dimension, size);
      wish.sizes[dimension] = size;
      wish.costly = true;
      if (size >= huge_size) std::ranges::replace_if(wish.sizes, [](std::int64_t other) { return other < 4; }, 1);
      add(wish, {.family = size > 1 ? dice_.pick(std::array{normal, normal, positive, negative}) : normal}, dimension);
    }
    add(spread(1, 1), {});
  }

  void add_family(Family family) {
    add(spread(2, 7), {.family = family});
    // Enough elements to meet rare values, and to show a bias in rounding.
    if (family == wide || family == few || family == halfway || family == binades) {
      add(rank_ == 1 ? spread(4000, 4100) : rank_ == 2 ? spread(50, 70) : spread(9, 33), {.family = family});
    }
    const bool long_rows = family == positive || family == few || family == ones || family == zeros ||
                           family == constant || family == nan_tail || family == negative;
    for (std::size_t dimension = 0; dimension < rank_; ++dimension) {
      if (dice_.below(std::ssize(problem_.dimensions)) > 2) continue;
      add(along(dimension, dice_.pick(std::array{35, 67, 130})), {.family = family});
      if (family == nan_head || family == nan_tail) add(along(dimension, 64), {.family = family});
      if (long_rows) add(along(dimension, 8193), {.family = family});
      if (!long_rows && family != infinities) add(along(dimension, 1025), {.family = family});
    }
  }

  /// Case `variation` continues where the one before stopped, until each pattern has been an element.
  void add_patterns() {
    std::vector<std::size_t> tensors;
    for (std::size_t i = 0; i < problem_.inputs.size(); ++i) {
      if (!problem_.inputs[i].scalar) tensors.push_back(i);
    }
    const auto narrow = [&](std::size_t i) { return size_of(problem_.builds[build_].inputs[i]) <= 2; };
    if (std::ranges::none_of(tensors, narrow) || (tensors.size() > 1 && !problem_.options.exhaustive)) return;
    Wish wish = spread(1, 1);
    const std::size_t last = *std::ranges::find_if(tensors, narrow);
    for (const SizeExpression& axis : problem_.inputs[last].axes.value_or(std::vector<SizeExpression>())) {
      if (axis.variable() >= problem_.axes.size()) wish.focus = *axis.variable() - problem_.axes.size();
    }
    if (wish.focus) wish.sizes[*wish.focus] = 1 << 14;
    const std::optional<Point> point = shapes_.empty() ? picker_.near(wish) : shapes_.front();
    const std::optional<Shape> shape = point ? problem_.inputs[last].shape(variables(problem_, *point)) : std::nullopt;
    if (!shape || element_count(*shape) == 0) return;
    const bool one_byte = tensors.size() == 1 && size_of(problem_.builds[build_].inputs[last]) == 1;
    const std::int64_t needed = ((one_byte ? 256 : 65536) + element_count(*shape) - 1) / element_count(*shape);
    for (std::uint32_t i = 0; i < (problem_.options.exhaustive ? needed : std::min<std::int64_t>(needed, 16)); ++i) {
      add(*point, {.family = patterns, .variation = i});
    }
  }

  void add_layouts() {
    const std::vector<std::vector<Layout>> possible = unusual_layouts(problem_);
    const auto add_with = [&](const Wish& wish, const std::vector<Layout>& layouts) {
      const Case what{.point = {wish.sizes, std::vector<int>(problem_.axes.size())}, .layouts = layouts};
      const std::optional<Case> allowed = conform(problem_, problem_.assumed, what);
      if (allowed && !allowed->has_plain_layout()) add(wish, *allowed);
    };
    for (std::size_t operand = 0; operand < possible.size(); ++operand) {
      for (const Layout layout : possible[operand]) {
        std::vector<Layout> layouts(possible.size());
        layouts[operand] = layout;
        add_with(spread(2, 6), layouts);
        add_with(layout.kind == Layout::shifted ? spread(rank_ > 2 ? 16 : 128, rank_ > 2 ? 16 : 128)
                 : rank_ > 3                    ? spread(3, 9)
                                                : spread(17, 40),
                 layouts);
      }
    }
    for (int i = 0; i < 8 && possible.size() > 1; ++i) {
      std::vector<Layout> layouts;
      // Fast paths for "all dense" or "all the same strides" need every operand in one unusual layout.
      const Layout shared{
          std::array{Layout::transposed, Layout::channels_last, Layout::strided, Layout::shifted}[i % 4]};
      for (const std::vector<Layout>& choices : possible) {
        const bool alike = std::ranges::count(choices, shared) > 0;
        layouts.push_back(i < 4 ? (alike ? shared : Layout()) : choices.empty() ? Layout() : dice_.pick(choices));
      }
      add_with(rank_ > 3 ? spread(2, 6) : spread(4, 20), layouts);
    }
  }

  /// Several dimensions past one tile at once. These are also large enough for a kernel to start its threads.
  void add_tiles() {
    for (int i = 0; i < 8; ++i)
      add(rank_ > 3 ? spread(2, 12) : spread(6, 48), {.family = i % 2 == 0 ? normal : positive});
    for (const std::int64_t size : {8, 32, 64}) add(spread(size, size), {});
    add(spread(65, 80), {.probe = Probe::repeats});
    add(rank_ == 1 ? spread(40000, 50000) : spread(129, 140), {.probe = Probe::repeats});
    for (std::size_t dimension = 0; dimension < rank_ && rank_ > 1; ++dimension) {
      Wish wish = spread(rank_ == 2 ? 136 : 33, rank_ == 2 ? 136 : 40);
      wish.sizes[dimension] = 264;
      wish.focus = dimension;
      add(wish, {});
    }
  }

  void add_parameters() {
    if (problem_.options.params.empty()) return;
    for (const std::vector<int>& choices :
         combinations(problem_, false, std::vector<int>(problem_.axes.size()), 64, dice_)) {
      for (Wish wish : {spread(3, 8), rank_ > 3 ? spread(5, 12) : spread(17, 40)}) {
        wish.choices = choices;
        add(wish, {});
      }
    }
  }

  void add_probes() {
    for (std::uint32_t output = 0; output < problem_.outputs.size(); ++output) {
      if (!problem_.outputs[output].alias) continue;
      for (const std::int64_t size : {3, 6, 17, 67, 300}) {
        add(spread(size, size), {.probe = Probe::alias, .variation = output});
        add(spread(size, size + 5), {.probe = Probe::alias, .variation = output});
      }
    }
    if (problem_.options.concurrent == 1) return;
    for (const std::int64_t size : {9, 65, 257}) add(spread(size, size + 6), {.probe = Probe::concurrent});
    for (std::size_t dimension = 0; dimension < rank_; ++dimension) {
      add(along(dimension, 4097), {.probe = Probe::concurrent});
    }
  }

  void add_listed() {
    for (std::uint32_t i = 0; i < problem_.options.cases.size(); ++i) {
      add(listed_point(problem_, i, dice_), {.probe = Probe::repeats, .listed = i + 1});
    }
  }

  const Problem& problem_;
  std::size_t build_;
  std::size_t rank_;
  Dice dice_;
  PointPicker picker_;
  std::vector<Point> shapes_;
  std::int64_t empty_shapes_ = 0;
  std::size_t next_shape_ = 0;
  std::set<Case> seen_;
  std::vector<PlannedCase> cases_;
};

}  // namespace

std::vector<std::int64_t> ladder(const Dimension& dimension) {
  const SizeChoice& choice = dimension.choice;
  std::set<std::int64_t> sizes(choice.exact.begin(), choice.exact.end());
  if (choice.exact.empty()) {
    for (const std::int64_t size : rungs) sizes.insert(dimension.nearest(size));
    // A lower limit may lie above most rungs, and there are tails there too.
    for (const std::int64_t step : {1, 7, 17}) sizes.insert(dimension.nearest(choice.low + step));
    sizes.insert({dimension.nearest(huge_size), choice.high.value_or(choice.low)});
  }
  return {sizes.begin(), sizes.end()};
}

std::vector<PlannedCase> make_plan(const Problem& problem, std::size_t build, std::uint64_t seed) {
  return Planner(problem, build, seed).plan();
}

}  // namespace opvet::vetting
