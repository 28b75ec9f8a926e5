#include "check/plan/point_picker.hpp"

#include <algorithm>

namespace opvet::vetting {
namespace {

/// The kernel's buffers, the reference's copies and the sensitivity estimates, for each element of a case.
constexpr double bytes_per_element = 64;
constexpr double quick_elements = 1 << 17;
constexpr double steps_per_element = 32;
constexpr int attempts = 200;

std::optional<double> count_elements(const Problem& problem, const Point& point) {
  const std::vector<std::int64_t> values = variables(problem, point);
  double elements = 0;
  const auto add = [&](const Item& item) {
    const std::optional<Shape> shape = item.shape(values);
    if (shape) elements += static_cast<double>(element_count(*shape));
    return shape || !item.axes;
  };
  const bool formed = std::ranges::all_of(problem.inputs, add) && std::ranges::all_of(problem.outputs, add) &&
                      std::ranges::all_of(problem.signature.scratch, add);
  return formed ? std::optional(elements) : std::nullopt;
}

/// In elements. A product or a convolution takes a step for each combination of its dimensions, however few elements
/// it has, so that counts too.
double cost_of(const Problem& problem, const Point& point) {
  double steps = 1;
  for (const std::int64_t size : point.sizes) steps *= std::max(static_cast<double>(size), 1.0);
  return std::max(count_elements(problem, point).value_or(0), steps / steps_per_element);
}

std::int64_t round_up(std::int64_t size, std::int64_t multiple) { return (size + multiple - 1) / multiple * multiple; }

}  // namespace

std::optional<double> elements_at(const Problem& problem, const Point& point) {
  const std::optional<double> elements = count_elements(problem, point);
  if (elements && problem.options.where && !problem.options.where(named_sizes(problem, point))) return std::nullopt;
  return elements;
}

PointPicker::PointPicker(const Problem& problem, Dice& dice) : problem_(problem), dice_(dice) {
  Point least{.choices = std::vector<int>(problem.axes.size())};
  for (const Dimension& dimension : problem.dimensions) least.sizes.push_back(dimension.nearest(1));
  const double unavoidable = cost_of(problem, least);
  most_elements_ = problem.options.memory_mib * (1 << 20) / bytes_per_element;
  // Sizes that the user fixed are run whatever they cost.
  if (unavoidable > quick_elements) most_elements_ = std::max(most_elements_, unavoidable);
  quick_elements_ = std::min(most_elements_, std::max(quick_elements, 20 * unavoidable));
}

std::vector<int> PointPicker::choices(const Wish& wish) {
  if (!wish.choices.empty()) return wish.choices;
  std::vector<int> drawn;
  drawn.reserve(problem_.axes.size());
  for (const Axis& axis : problem_.axes) drawn.push_back(static_cast<int>(dice_.below(std::ssize(axis.values))));
  return drawn;
}

/// Halves the largest dimension that may give way, until the case is quick.
void PointPicker::reduce(Point& point, const Wish& wish) const {
  while (cost_of(problem_, point) > quick_elements_) {
    std::optional<std::size_t> largest;
    const auto halved = [&](std::size_t i) { return problem_.dimensions[i].nearest((point.sizes[i] + 1) / 2); };
    for (std::size_t i = 0; i < point.sizes.size(); ++i) {
      const bool gives_way = i != wish.focus && halved(i) < point.sizes[i] && halved(i) > 0;
      if (gives_way && (!largest || point.sizes[i] > point.sizes[*largest])) largest = i;
    }
    if (!largest) return;
    point.sizes[*largest] = halved(*largest);
  }
}

/// Relations are mostly orderings, equalities and divisibility, so the moves are those that tend to satisfy them.
Point PointPicker::mutated(const Point& start, const Wish& wish, int attempt) {
  Point point{start.sizes, choices(wish)};
  const std::int64_t multiple = std::int64_t{1} << dice_.between(1, std::min(1 + attempt / 8, 8));
  const bool all_multiples = dice_.below(3) == 0;
  if (wish.focus && attempt >= attempts / 5) {
    std::int64_t& size = point.sizes[*wish.focus];
    if (size > 0) size = dice_.below(4) == 0 ? size + dice_.below(8) : round_up(size, multiple);
    size = problem_.dimensions[*wish.focus].nearest(size);
  }
  for (std::size_t i = 0; i < point.sizes.size(); ++i) {
    if (i == wish.focus) continue;
    const std::int64_t own = point.sizes[i];
    const std::int64_t other =
        point.sizes[wish.focus && dice_.flip() ? *wish.focus : dice_.below(std::ssize(point.sizes))];
    const std::int64_t known = found_.empty() ? own : dice_.pick(found_).sizes[i];
    const std::array moves = {own,
                              own,
                              known,
                              known,
                              std::int64_t{1},
                              dice_.between(1, 8),
                              other,
                              other + dice_.between(1, 3),
                              other * dice_.between(2, 4),
                              round_up(own, multiple)};
    const std::int64_t size = all_multiples ? moves.back() : dice_.pick(moves);
    point.sizes[i] = problem_.dimensions[i].nearest(std::max<std::int64_t>(size, 1));
  }
  return point;
}

/// Takes back what the search added to a dimension and the relation does not need.
void PointPicker::retreat(Point& point, const Point& start, const Wish& wish) const {
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t i = 0; i < point.sizes.size(); ++i) {
      const std::int64_t focus = wish.focus ? point.sizes[*wish.focus] : 0;
      for (const std::int64_t size : {start.sizes[i], focus + start.sizes[i], point.sizes[i] / 2}) {
        Point smaller = point;
        smaller.sizes[i] = problem_.dimensions[i].nearest(std::max(size, start.sizes[i]));
        if (i != wish.focus && smaller.sizes[i] < point.sizes[i] && elements_at(problem_, smaller)) point = smaller;
      }
    }
  }
}

std::optional<Point> PointPicker::near(const Wish& wish) {
  Point start{wish.sizes, choices(wish)};
  for (std::size_t i = 0; i < start.sizes.size(); ++i) {
    const Dimension& dimension = problem_.dimensions[i];
    const bool any_listed = i != wish.focus && !dimension.choice.exact.empty() && dice_.flip();
    start.sizes[i] = any_listed ? dice_.pick(dimension.choice.exact) : dimension.nearest(start.sizes[i]);
  }
  reduce(start, wish);
  const double limit = wish.costly ? most_elements_ : quick_elements_;
  if (cost_of(problem_, start) > limit) return std::nullopt;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    Point point = attempt == 0 ? start : mutated(start, wish, attempt);
    if (cost_of(problem_, point) > limit) continue;
    if (const std::optional<double> elements = elements_at(problem_, point)) {
      if (attempt > 0) retreat(point, start, wish);
      if (*elements < 4096 && !is_empty(problem_, point)) found_.push_back(point);
      return point;
    }
  }
  return std::nullopt;
}

}  // namespace opvet::vetting
