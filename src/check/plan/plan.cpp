#include "check/plan/plan.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "check/plan/case_list.hpp"
#include "check/plan/given_cases.hpp"
#include "check/plan/layouts.hpp"

namespace opvet::vetting {
namespace {

using enum Family;
using Wish = PointPicker::Wish;

/// Around the lane counts and tile sizes in use, then past the switches at 1024, 8192 and 65,535.
constexpr auto rungs = std::to_array<std::int64_t>(
    {0,  1,  2,  3,  4,   5,   6,   7,   8,   9,   12,  15,  16,  17,  24,  31,   32,   33,   48,   63,
     64, 65, 80, 96, 100, 127, 128, 129, 192, 255, 256, 257, 384, 512, 513, 1024, 1025, 2049, 4096, 8193});
constexpr std::int64_t huge_size = 65537;

constexpr std::array value_families = {positive,       negative, tiny,     wide,     large,    large_positive,
                                       large_negative, offset,   few,      halfway,  binades,  constant,
                                       ones,           zeros,    nan_head, nan_body, nan_tail, infinities};

class Planner {
 public:
  Planner(const Problem& problem, std::size_t build, std::uint64_t seed)
      : problem_(problem),
        build_(build),
        rank_(problem.dimensions.size()),
        dice_({seed, 1}),
        list_(problem, build, dice_) {}

  std::vector<PlannedCase> plan() && {
    for (int i = 0; i < 3; ++i) list_.add(spread(3 + 4 * i, 7 + 6 * i), {.probe = Probe::stale});
    for (std::size_t dimension = 0; dimension < rank_; ++dimension) add_ladder(dimension);
    for (const Family family : value_families) add_family(family);
    add_patterns();
    add_layouts();
    add_tiles();
    add_parameters();
    add_probes();
    add_listed();
    return list_.take();
  }

 private:
  Wish spread(std::int64_t low, std::int64_t high) { return list_.spread(low, high); }
  Wish along(std::size_t dimension, std::int64_t size) { return list_.along(dimension, size); }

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
      const Family family = size > 1 ? dice_.pick(std::array{normal, normal, positive, negative}) : normal;
      list_.add(wish, {.family = size >= huge_size ? normal : family}, dimension);
      // A long sum of one sign shows a narrow accumulator best.
      if (size >= huge_size && size_of(problem_.builds[build_].dtype) <= 2)
        list_.add(wish, {.family = positive}, dimension);
    }
    list_.add(spread(1, 1), {});
  }

  void add_family(Family family) {
    // NaN goes into each input in turn. Large values of one sign come in two forms.
    const auto inputs = std::ranges::count(problem_.inputs, false, &Input::scalar);
    const bool two_forms = family == large_negative || (inputs == 1 && family == large_positive);
    const std::uint32_t variations = two_forms ? 2 : is_finite(family) ? 1 : std::min<std::ptrdiff_t>(inputs, 4);
    const auto add_each = [&](const Wish& wish) {
      for (std::uint32_t i = 0; i < variations; ++i) list_.add(wish, {.family = family, .variation = i});
    };
    add_each(spread(2, 7));
    // Enough elements to meet rare values, and to show a bias in rounding.
    if (family == binades && rank_ <= 2) {
      add_each(rank_ == 1 ? spread(16000, 16400) : spread(120, 135));
    } else if (family == wide || family == few || family == halfway || family == binades) {
      add_each(rank_ == 1 ? spread(4000, 4100) : rank_ == 2 ? spread(50, 70) : spread(9, 33));
    }
    const bool long_rows = family == positive || family == few || family == ones || family == zeros ||
                           family == constant || family == nan_tail || family == negative;
    for (std::size_t dimension = 0; dimension < rank_; ++dimension) {
      if (dice_.below(std::ssize(problem_.dimensions)) > 2) continue;
      add_each(along(dimension, dice_.pick(std::array{35, 67, 130})));
      if (family == nan_head || family == nan_tail) add_each(along(dimension, 64));
      if (family == infinities) continue;
      const auto variation = static_cast<std::uint32_t>(is_finite(family) ? 0 : dice_.below(4));
      list_.add(along(dimension, long_rows ? 8193 : 1025), {.family = family, .variation = variation});
      if (family != offset && family != constant) continue;
      // Even 16-bit values then make a float32 sum of squares lose their spread.
      Wish rows = rank_ == 2 ? spread(12, 16) : spread(2, 3);
      rows.sizes[dimension] = 1025;
      rows.focus = dimension;
      list_.add(rows, {.family = family, .variation = 1});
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
    const std::optional<Point> point = list_.point_for(wish);
    const std::optional<Shape> shape = point ? problem_.inputs[last].shape(variables(problem_, *point)) : std::nullopt;
    if (!shape || element_count(*shape) == 0) return;
    const bool one_byte = tensors.size() == 1 && size_of(problem_.builds[build_].inputs[last]) == 1;
    const std::int64_t needed = ((one_byte ? 256 : 65536) + element_count(*shape) - 1) / element_count(*shape);
    for (std::uint32_t i = 0; i < (problem_.options.exhaustive ? needed : std::min<std::int64_t>(needed, 16)); ++i) {
      list_.add(*point, {.family = patterns, .variation = i});
    }
  }

  void add_layouts() {
    const std::vector<std::vector<Layout>> possible = unusual_layouts(problem_);
    const auto add_with = [&](const Wish& wish, const std::vector<Layout>& layouts) {
      const Case what{.point = {wish.sizes, std::vector<int>(problem_.axes.size())}, .layouts = layouts};
      const std::optional<Case> allowed = conform(problem_, problem_.assumed, what);
      if (allowed && !allowed->has_plain_layout()) list_.add(wish, *allowed);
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
        // A fast path that forgets strides may start only past a tile.
        if (rank_ <= 3 && layout.kind != Layout::huge) {
          add_with(rank_ == 1 ? spread(1025, 1100) : rank_ == 2 ? spread(65, 90) : spread(65, 70), layouts);
        }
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
      if (i >= 4) continue;
      // A kernel may decline such outputs, and still have a path for such inputs.
      for (std::size_t operand = 0; operand < layouts.size(); ++operand) {
        if (operand >= problem_.inputs.size() || problem_.is_overwritten(operand)) layouts[operand] = {};
      }
      add_with(rank_ > 3 ? spread(2, 6) : spread(4, 20), layouts);
    }
  }

  /// Several dimensions past one tile at once. These are also large enough for a kernel to start its threads.
  void add_tiles() {
    for (int i = 0; i < 8; ++i)
      list_.add(rank_ > 3 ? spread(2, 12) : spread(6, 48), {.family = i % 2 == 0 ? normal : positive});
    for (const std::int64_t size : {8, 32, 64}) list_.add(spread(size, size), {});
    list_.add(spread(65, 80), {.probe = Probe::repeats});
    list_.add(rank_ == 1 ? spread(40000, 50000) : spread(129, 140), {.probe = Probe::repeats});
    for (std::size_t dimension = 0; dimension < rank_ && rank_ > 1; ++dimension) {
      Wish wish = spread(rank_ == 2 ? 136 : 33, rank_ == 2 ? 136 : 40);
      wish.sizes[dimension] = 264;
      wish.focus = dimension;
      list_.add(wish, {});
    }
  }

  void add_parameters() {
    if (problem_.options.params.empty()) return;
    for (const std::vector<int>& choices : list_.combinations(false, std::vector<int>(problem_.axes.size()), 64)) {
      for (Wish wish : {spread(3, 8), rank_ > 3 ? spread(5, 12) : spread(17, 40)}) {
        wish.choices = choices;
        list_.add(wish, {});
      }
    }
  }

  void add_probes() {
    for (std::uint32_t output = 0; output < problem_.outputs.size(); ++output) {
      if (!problem_.outputs[output].alias) continue;
      for (const std::int64_t size : {3, 6, 17, 67, 300}) {
        list_.add(spread(size, size), {.probe = Probe::alias, .variation = output});
        list_.add(spread(size, size + 5), {.probe = Probe::alias, .variation = output});
      }
    }
    if (problem_.options.concurrent == 1) return;
    for (const std::int64_t size : {9, 65, 257}) list_.add(spread(size, size + 6), {.probe = Probe::concurrent});
    for (std::size_t dimension = 0; dimension < rank_; ++dimension) {
      list_.add(along(dimension, 4097), {.probe = Probe::concurrent});
    }
  }

  void add_listed() {
    for (std::uint32_t i = 0; i < problem_.options.cases.size(); ++i) {
      list_.add(listed_point(problem_, i, dice_), {.probe = Probe::repeats, .listed = i + 1});
    }
  }

  const Problem& problem_;
  std::size_t build_;
  std::size_t rank_;
  Dice dice_;
  CaseList list_;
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
