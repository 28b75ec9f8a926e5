#include "perf/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/benchmarks/units.hpp"
#include "perf/coverage.hpp"
#include "perf/figures.hpp"
#include "perf/margins.hpp"
#include "perf/noise.hpp"
#include "perf/ratio.hpp"
#include "report/findings.hpp"
#include "stats/quantile.hpp"
#include "support/text.hpp"

namespace opvet::perf {
namespace {

/// One result beside its baseline. Changes and bounds are logarithms of ratios.
struct Comparison {
  const std::string* name;
  const Result* result;
  Series* series;
  int sign;
  double level;
  double value;  ///< The slowest of the result's values.
  std::optional<double> margin;
  Noise noise;

  [[nodiscard]] double change_of(double other) const { return sign * (std::log(other) - std::log(level)); }
  [[nodiscard]] double change() const { return change_of(value); }

  [[nodiscard]] Ratio ratio() const {
    return {std::exp(change()), std::exp(change() - noise.bound), std::exp(change() + noise.bound)};
  }

  /// The greatest change that passes. It lies a little inside a margin, so that a slowdown of just that size fails.
  [[nodiscard]] double limit() const {
    const double allowed = std::log1p(margin.value_or(0));
    return std::max({noise.bound, allowed - 2 * noise.spread, allowed / 2});
  }

  [[nodiscard]] bool resolves_margin() const {
    return !margin || noise.bound + std::min(change(), 0.0) <= std::log1p(*margin);
  }

  [[nodiscard]] bool vanished() const { return series->unit == "s" && sign > 0 && work_vanished(level, value); }
};

std::vector<Comparison> compare_suite(const Results& results, Suite& suite, const Baseline& baseline,
                                      std::span<const Margin> margins, std::size_t tests) {
  std::vector<Comparison> comparisons;
  std::vector<Observation> observations;
  for (const auto& [name, result] : results) {
    const auto found = suite.find(name);
    if (result.invalid || result.values.empty() || found == suite.end() || found->second.pinned.empty()) continue;
    Series& series = found->second;
    const int sign = baseline.sign(series);
    const double slowest = sign > 0 ? std::ranges::max(result.values) : std::ranges::min(result.values);
    comparisons.push_back({&name, &result, &series, sign, series.level(), slowest, margin_for(margins, name), {}});
    observations.push_back({&series, sign, comparisons.back().change()});
  }
  const std::vector<Noise> noises = estimate_noise(observations, tests);
  for (std::size_t i = 0; i < noises.size(); ++i) comparisons[i].noise = noises[i];
  return comparisons;
}

Details details_of(const Comparison& comparison) {
  Details details = to_details(comparison.ratio());
  details.insert(details.end(), {{"detectable", std::expm1(comparison.limit())},
                                 {"value", comparison.value},
                                 {"level", comparison.level},
                                 {"unit", comparison.series->unit},
                                 {"runs", comparison.series->runs.size()}});
  return details;
}

Finding finding_about(const Comparison& comparison, std::string kind, Verdict verdict, std::string message, Note next) {
  const Series& series = *comparison.series;
  std::vector<Note> notes = {
      {"result", fmt::format("{}, against a pinned level of {}", quantity_text(comparison.value, series.unit),
                             quantity_text(comparison.level, series.unit))},
      {"ratio", to_string(comparison.ratio())},
      {"noise", fmt::format("explains up to {}, judging by {}", percent_text(std::expm1(comparison.noise.bound)),
                            count_of(std::ssize(series.runs), "stored run"))},
      std::move(next)};
  return {std::move(kind), comparison.result->subject, std::move(message), verdict, notes, details_of(comparison)};
}

std::optional<Finding> judge(const Comparison& comparison, const Advice& advice) {
  const auto change = [&] { return change_text(comparison.ratio().estimate); };
  if (comparison.change() > comparison.limit()) {
    return finding_about(comparison, "slower", Verdict::fail, change() + " than its baseline",
                         {"to accept it", advice.accept(*comparison.name)});
  }
  if (comparison.vanished()) {
    return finding_about(comparison, "nothing-timed", Verdict::fail,
                         change() + ", which is too fast to be doing the work; is its output used and waited for?",
                         {"if it is real", advice.accept(*comparison.name)});
  }
  if (comparison.resolves_margin()) return std::nullopt;
  return finding_about(comparison, "unresolved", Verdict::inconclusive,
                       fmt::format("a slowdown of {} would be lost in its noise", percent_text(*comparison.margin)),
                       {"to resolve it", "store more runs, widen its margin, or time it with opvet perf compare"});
}

void learn(const Comparison& comparison, bool failed) {
  Series& series = *comparison.series;
  for (const double value : comparison.result->values) {
    if (!series.held.empty()) {
      // A run that only just passes is no return: a lasting slowdown near the bound would have some of those.
      const double away = comparison.change_of(stats::median(series.held));
      const double change = comparison.change_of(value);
      const bool back = change <= comparison.noise.bound && change <= std::max(away, comparison.noise.bound) / 2;
      if (back || away <= comparison.noise.bound / 2) series.release();
    }
    if (failed || !series.held.empty()) {
      series.hold(value);
    } else {
      series.add(value, comparison.sign);
    }
  }
}

void start_new_series(const Run& run, Baseline& baseline) {
  for (const auto& [machine, results] : run.machines) {
    for (const auto& [name, result] : results) {
      if (result.values.empty()) continue;
      Series& series = baseline.machines[machine][name];
      if (series.pinned.empty()) result.add_to(series, baseline);
    }
  }
}

/// What the run could have shown, which is what a pass means.
void describe(const std::vector<Comparison>& comparisons, Report& report) {
  Value::List rows;
  std::vector<double> limits;
  for (const Comparison& comparison : comparisons) {
    Details details = details_of(comparison);
    details.insert(details.begin(), {"name", comparison.result->subject});
    rows.emplace_back(std::move(details));
    limits.push_back(std::expm1(comparison.limit()));
  }
  if (comparisons.empty()) {
    report.summary = "no benchmark was compared with a baseline";
    return;
  }
  const auto widest = std::ranges::max_element(limits);
  const auto slower = std::ranges::count(report.findings, "slower", &Finding::kind);
  report.summary = fmt::format("{} of {} slower; the smallest slowdown that could have been seen is {}", slower,
                               count_of(std::ssize(comparisons), "benchmark"), percent_text(stats::median(limits)));
  if (percent_text(*widest) != percent_text(stats::median(limits))) {
    report.summary += fmt::format(" for a typical one, and {} for the noisiest", percent_text(*widest));
    report.notes.push_back({"noisiest", comparisons[widest - limits.begin()].result->subject});
  }
  const Comparison& best =
      *std::ranges::min_element(comparisons, {}, [](const Comparison& c) { return c.ratio().high; });
  if (best.ratio().high < 1 && !best.vanished()) {
    report.notes.push_back({"best gain", best.result->subject + ": " + change_text(best.ratio().estimate)});
  }
  report.details.push_back({"detectable", *widest});
  report.details.push_back({"benchmarks", std::move(rows)});
}

Timing timing_of(const Comparison& c) {
  return {c.result->subject, c.ratio(), std::exp(c.limit()), c.level, c.value, c.series->unit, c.series, c.sign};
}

}  // namespace

Report gate(const Run& run, Baseline& baseline, std::span<const Margin> margins, bool update, const Advice& advice) {
  std::vector<std::string> names;
  std::size_t tests = 0;
  for (const auto& [machine, results] : run.machines) {
    for (const auto& [name, result] : results) {
      names.push_back(name);
      tests += result.values.size();
    }
  }
  if (!names.empty()) check_margins(margins, names);

  Report report{.subject = advice.baseline, .findings = run.invalid};
  std::vector<Comparison> comparisons;
  for (const auto& [machine, results] : run.machines) {
    std::ranges::move(find_missing(machine, run, baseline, advice), std::back_inserter(report.findings));
    if (const auto suite = baseline.machines.find(machine); suite != baseline.machines.end()) {
      std::ranges::move(compare_suite(results, suite->second, baseline, margins, tests),
                        std::back_inserter(comparisons));
    }
  }
  update = update && report.findings.empty();
  std::vector<const Comparison*> slowest_first;
  slowest_first.reserve(comparisons.size());
  for (const Comparison& comparison : comparisons) slowest_first.push_back(&comparison);
  std::ranges::stable_sort(slowest_first, std::greater(), [](const Comparison* each) { return each->change(); });
  for (const Comparison* comparison : slowest_first) {
    if (auto finding = judge(*comparison, advice)) report.findings.push_back(std::move(*finding));
  }
  std::ranges::move(find_new(run, baseline, update, advice), std::back_inserter(report.findings));
  settle_worst_first(report);
  describe(comparisons, report);
  std::vector<Timing> timings;
  std::ranges::transform(comparisons, std::back_inserter(timings), timing_of);
  report.figures = draw_timings(timings, report.findings);

  if (update) {
    for (const Comparison& comparison : comparisons) learn(comparison, report.verdict == Verdict::fail);
    start_new_series(run, baseline);
  }
  return report;
}

}  // namespace opvet::perf
