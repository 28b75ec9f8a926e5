#include "perf/figures.hpp"

#include <algorithm>
#include <unordered_map>

#include "formats/benchmarks/units.hpp"
#include "opvet/figure.hpp"

namespace opvet::perf {
namespace {

constexpr std::size_t latest_runs = 40;

std::vector<float> history_of(const Timing& timing) {
  if (timing.stored == nullptr) return {};
  const std::span runs(timing.stored->runs);
  std::vector<float> ratios;
  for (const auto values : {runs.last(std::min(runs.size(), latest_runs)), std::span(timing.stored->held)}) {
    for (const double value : values) {
      ratios.push_back(static_cast<float>(timing.sign > 0 ? value / timing.before : timing.before / value));
    }
  }
  return ratios;
}

}  // namespace

Figures draw_timings(std::span<const Timing> timings, std::span<const Finding> findings) {
  if (timings.empty()) return {};
  std::unordered_map<std::string_view, Verdict> verdicts;
  for (const Finding& finding : findings) verdicts[finding.subject] = worse(verdicts[finding.subject], finding.verdict);

  Intervals ratios{Intervals::Scale::ratio};
  ratios.rows.reserve(timings.size());
  for (const Timing& timing : timings) {
    const auto found = verdicts.find(timing.subject);
    ratios.rows.push_back({std::string(timing.subject),
                           quantity_text(timing.before, timing.unit) + " to " + quantity_text(timing.now, timing.unit),
                           found == verdicts.end() ? Verdict::pass : found->second, timing.ratio.estimate,
                           timing.ratio.low, timing.ratio.high, timing.limit, history_of(timing)});
  }
  std::ranges::stable_sort(ratios.rows, {}, [](const Intervals::Row& row) {
    return std::pair(row.verdict == Verdict::pass, -row.estimate);
  });
  Figures figures;
  add_figure(figures,
             {"Timings", "How many times as long each takes as before, with its interval.", std::move(ratios)});
  return figures;
}

}  // namespace opvet::perf
