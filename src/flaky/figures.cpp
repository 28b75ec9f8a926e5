#include "flaky/figures.hpp"

#include "flaky/findings.hpp"
#include "opvet/figure.hpp"
#include "stats/wording.hpp"

namespace opvet::flaky {
namespace {

void add_row(Intervals& rates, std::string label, Tally runs) {
  if (runs.trials == 0) return;
  const stats::Interval interval = stats::rate_interval(runs);
  rates.rows.push_back({std::move(label), share_of_runs(runs), runs.failures > 0 ? Verdict::fail : Verdict::pass,
                        runs.rate(), interval.low, interval.high});
}

Intervals rates_by_lever(const Record& record) {
  Intervals rates{Intervals::Scale::share};
  add_row(rates, "all runs", record.total);
  for (const Lever lever : all_levers) add_row(rates, std::string(name(lever)), record[lever]);
  return rates;
}

}  // namespace

Figures draw_experiments(const Finding& finding, const Record& record) {
  Figures figures;
  if (!finding["on"].is_null()) {
    Intervals sides{Intervals::Scale::share};
    for (const char* key : {"on", "off"}) {
      const Details& side = finding[key].fields();
      add_row(sides, lookup(side, "conditions").text(),
              {static_cast<std::int64_t>(lookup(side, "failures").number()),
               static_cast<std::int64_t>(lookup(side, "runs").number())});
    }
    add_figure(figures, {"The experiment that confirmed it",
                         "Failure rates with 95% intervals. A coin chose the side of each run.", std::move(sides)});
  }
  add_figure(figures, {"Runs by the lever that was moved",
                       "A run may move several levers, and the search follows failures, so these rates show no cause.",
                       rates_by_lever(record)});
  return figures;
}

Figures draw_clean_runs(std::int64_t runs, const std::map<Lever, Tally>& by_lever) {
  Record record{.total = {.trials = runs}};
  for (const auto& [lever, tally] : by_lever) record.by_lever[static_cast<int>(lever)] = tally;
  Figures figures;
  add_figure(figures, {"Runs by the lever that was moved",
                       "Failure rates with 95% intervals, for the test that ran least.", rates_by_lever(record)});
  return figures;
}

}  // namespace opvet::flaky
