#include "perf/series.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "stats/quantile.hpp"

namespace opvet::perf {
namespace {

void push(std::vector<double>& values, double value, std::size_t limit) {
  values.push_back(value);
  if (values.size() > limit) values.erase(values.begin(), values.end() - std::ptrdiff_t(limit));
}

/// Whether the latest runs are all faster than every earlier one, and than the level by more than their own range.
bool speed_up_has_lasted(const Series& series, int sign) {
  constexpr std::size_t fewest_earlier = 3;
  if (series.runs.size() < Series::pinned_limit + fewest_earlier) return false;
  const auto time_like = [sign](double value) { return sign > 0 ? value : 1 / value; };
  const std::span runs(series.runs);
  const auto [best, worst] = std::ranges::minmax(runs.last(Series::pinned_limit), {}, time_like);
  const double earlier = std::ranges::min(runs.first(runs.size() - Series::pinned_limit), {}, time_like);
  return time_like(worst) < time_like(earlier) &&
         time_like(series.level()) / time_like(worst) > time_like(worst) / time_like(best);
}

}  // namespace

double Series::level() const { return stats::median(pinned); }

void Series::add(double value, int sign) {
  push(runs, value, run_limit);
  if (pinned.size() < pinned_limit) pinned.push_back(value);
  // Otherwise the gain could be lost again without a word.
  if (speed_up_has_lasted(*this, sign)) {
    runs.erase(runs.begin(), runs.end() - pinned_limit);
    pinned = runs;
  }
}

void Series::hold(double value) { push(held, value, held_limit); }

void Series::release() {
  if (!held.empty()) push(runs, stats::median(held), run_limit);
  held.clear();
}

void Series::move_to(double value) {
  const double factor = value / level();
  for (std::vector<double>* values : {&pinned, &runs}) {
    for (double& old : *values) old *= factor;
  }
  held.clear();
}

}  // namespace opvet::perf
