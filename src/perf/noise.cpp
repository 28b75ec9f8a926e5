// A benchmark's bound is the greatest of three, since each covers a way in which real runs differ:
//   scatter  a Student's t prediction bound from its own runs, moderated by the suite's;
//   visits   a slow level that it has been at and has returned from, as on a slower host;
//   prior    wide at first, and narrowing as runs accumulate towards the size of the jumps that the suite has shown.
//            Code alignment and a change of host move benchmarks that had been steady, so the tail is the suite's.
#include "perf/noise.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "stats/quantile.hpp"

namespace opvet::perf {
namespace {

/// The prior is never wider than this, so a doubling is seen unless a benchmark's own runs differ by as much.
const double widest_prior = std::log(1.6);
const double widest_prior_on_strange_host = std::log(1.9);
constexpr double narrowest_prior = 0.01;

/// With a heavy tail, the next extreme may well be this many times the greatest so far.
constexpr double tail_room = 3;
constexpr double visit_room = 1.25;

/// What one benchmark's stored runs show.
struct History {
  double variance = 0;
  double freedom = 0;         ///< The degrees of freedom of `variance`.
  double visit = 0;           ///< The slowest level that it has returned from.
  std::vector<double> steps;  ///< The size of each change from one run to the next, the latest first.
  double usual_step = 0;
};

/// One wild run must not blind the gate, and runs that were far faster say little about how slow the next may be.
void limit_extremes(std::span<double> changes) {
  const auto slowest = std::ranges::max_element(changes);
  const double greatest = std::exchange(*slowest, 0);
  *slowest = std::min(greatest, std::max(2 * std::ranges::max(changes), widest_prior / visit_room));
  const double fastest = -2 * std::max(*slowest, 0.0);
  for (double& change : changes) change = std::max(change, fastest);
}

double slowest_visit(std::span<const double> changes) {
  double visit = 0;
  double fastest_later = changes.back();
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
    if (fastest_later < *change / 2) visit = std::max(visit, *change);
    fastest_later = std::min(fastest_later, *change);
  }
  return visit;
}

/// The runs that are evidence about noise. Two or three in a row that agree to the last digit are one result stored
/// again; more are a metric that does not vary, such as a count of instructions.
std::vector<double> measured_runs(const Series& series) {
  std::vector<double> runs;
  for (auto first = series.runs.begin(), last = first; first != series.runs.end(); first = last) {
    last = std::find_if(first, series.runs.end(), [&](double run) { return run != *first; });
    runs.insert(runs.end(), first, last - first > 3 ? last : first + 1);
  }
  return runs;
}

History history_of(const Observation& observation) {
  History history;
  std::vector<double> changes = measured_runs(*observation.series);
  if (changes.size() < 2) return history;
  const double level = std::log(observation.series->level());
  for (double& change : changes) change = observation.sign * (std::log(change) - level);
  for (std::size_t i = changes.size() - 1; i > 0; --i) history.steps.push_back(std::abs(changes[i] - changes[i - 1]));
  history.usual_step = stats::median(history.steps);
  limit_extremes(changes);
  history.visit = slowest_visit(changes);
  // From successive differences, so that creep cannot pass itself off as noise.
  const double steps = double(changes.size() - 1);
  for (std::size_t i = 1; i < changes.size(); ++i) {
    history.variance += (changes[i] - changes[i - 1]) * (changes[i] - changes[i - 1]) / (2 * steps);
  }
  history.freedom = 2 * steps * steps / (3 * steps - 1);
  return history;
}

/// What the suite says of any one benchmark's variance: the more alike they are, the more it says.
struct Pooled {
  double variance = 0;
  double freedom = 0;
};

/// The variance of the logarithm of a chi-squared variable, to second order.
double log_variance_of(double freedom) { return 2 / freedom + 2 / (freedom * freedom); }

Pooled pool(std::span<const History> histories) {
  std::vector<double> logs;
  double freedom = 0;
  double expected = 0;
  for (const History& history : histories) {
    if (history.freedom == 0) continue;
    const double median_over_mean = std::pow(1 - 2 / (9 * history.freedom), 3);
    logs.push_back(std::log(std::max(history.variance, 1e-8) / median_over_mean));
    freedom += history.freedom;
    expected += log_variance_of(history.freedom);
  }
  if (logs.size() < 2) return {};
  const double count = double(logs.size());
  const double centre = stats::median(logs);
  double observed = 0;
  for (const double value : logs) observed += (value - centre) * (value - centre);
  const double excess = std::max(observed / (count - 1) - expected / count, 0.05);
  return {std::exp(centre), std::min(1 + 2 / excess, freedom * (count - 1) / count)};
}

/// The size of jump that has hit over a twentieth of the benchmarks, at least two, and on two occasions: one commit and
/// its revert is no habit. A jump is a step of four standard deviations, by the benchmark's measure and by the suite's.
double habitual_jump(std::span<const History> histories) {
  if (histories.size() < 2) return 0;
  std::vector<double> usual_steps;
  for (const History& history : histories) usual_steps.push_back(history.usual_step);
  const double usual_in_suite = stats::median(std::move(usual_steps));
  std::vector<double> by_benchmark(histories.size());
  std::vector<double> by_age(Series::run_limit);
  for (std::size_t i = 0; i < histories.size(); ++i) {
    const std::vector<double>& steps = histories[i].steps;
    for (std::size_t age = 0; age < std::min(steps.size(), by_age.size()); ++age) {
      if (steps[age] <= 6 * std::max(histories[i].usual_step, usual_in_suite)) continue;
      by_benchmark[i] = std::max(by_benchmark[i], steps[age]);
      by_age[age] = std::max(by_age[age], steps[age]);
    }
  }
  const auto greatest = std::ranges::max_element(by_age);
  std::fill(greatest - (greatest != by_age.begin()), greatest + 1 + (greatest + 1 != by_age.end()), 0);
  const auto ranked = by_benchmark.begin() + std::max<std::ptrdiff_t>(std::ssize(by_benchmark) / 20, 1);
  std::ranges::nth_element(by_benchmark, ranked, std::greater());
  return std::min(std::ranges::max(by_age), *ranked);
}

/// How much to widen the prior. A run in which most benchmarks moved, each in its own way, is from a strange host.
double strangeness(std::span<const Observation> suite) {
  constexpr std::size_t fewest = 8;
  if (suite.size() < fewest) return 1;
  std::vector<double> changes;
  for (const Observation& observation : suite) changes.push_back(observation.change);
  const double shift = stats::median(changes);
  for (double& change : changes) change = std::abs(change - shift);
  const double deviation = 1.4826 * stats::median(changes);  // The standard deviation, were the changes normal.
  return std::min(widest_prior + tail_room * deviation, widest_prior_on_strange_host) / widest_prior;
}

/// The weighted geometric mean.
double blend(double first, double weight, double second) { return second * std::pow(first / second, weight); }

class Model {
 public:
  Model(std::span<const Observation> suite, std::span<const History> histories, std::size_t comparisons)
      : tail_(false_alarm_budget / double(comparisons)), pooled_(pool(histories)), strangeness_(strangeness(suite)) {
    for (const History& history : histories) {
      if (!history.steps.empty()) worst_ = std::max(worst_, std::ranges::max(history.steps));
    }
    worst_ = std::clamp(tail_room * worst_, narrowest_prior, widest_prior);
    jumps_ = std::clamp(tail_room * habitual_jump(histories), narrowest_prior, widest_prior);
  }

  Noise noise_of(const Series& series, const History& history) {
    const double prior = strangeness_ * prior_of(series, history);
    if (history.freedom == 0) return {prior / tail_room, prior};
    const double freedom = history.freedom + pooled_.freedom;
    const double moderated = (history.freedom * history.variance + pooled_.freedom * pooled_.variance) / freedom;
    const double level_error = std::numbers::pi / 2 / double(series.pinned.size());
    const double spread = std::sqrt(std::max(history.variance, moderated) * (1 + level_error));
    // With two or three runs t is vast. Doubt alone, without the evidence of noisy runs, stops at the prior's limit.
    const double scatter = std::min(student(freedom) * spread, std::max(widest_prior, student(freedom + 4) * spread));
    return {spread, std::max({scatter, visit_room * history.visit, prior})};
  }

 private:
  /// Gives way within a few runs to the worst that the suite has shown, and within a dozen to its habits.
  [[nodiscard]] double prior_of(const Series& series, const History& history) const {
    const auto steps = double(history.steps.size());
    const double start = series.stated_noise > 0 ? std::log1p(3 * std::max(series.stated_noise, 0.1)) : widest_prior;
    return blend(blend(start, std::pow(0.7, steps), worst_), std::exp(-steps * steps / 64), jumps_);
  }

  double student(double freedom) {
    const auto [place, fresh] = bounds_.try_emplace(freedom);
    if (fresh) place->second = stats::student_bound(freedom, tail_);
    return place->second;
  }

  double tail_;
  Pooled pooled_;
  double strangeness_;
  double worst_ = 0;
  double jumps_ = 0;
  std::map<double, double> bounds_;
};

}  // namespace

std::vector<Noise> estimate_noise(std::span<const Observation> suite, std::size_t comparisons) {
  if (suite.empty()) return {};
  std::vector<History> histories(suite.size());
  std::ranges::transform(suite, histories.begin(), history_of);
  Model model(suite, histories, comparisons);
  std::vector<Noise> noises(suite.size());
  for (std::size_t i = 0; i < suite.size(); ++i) noises[i] = model.noise_of(*suite[i].series, histories[i]);
  return noises;
}

}  // namespace opvet::perf
