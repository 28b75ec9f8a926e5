#include "history/figures.hpp"

#include <algorithm>
#include <map>

#include "history/findings.hpp"
#include "machine/fingerprint.hpp"
#include "opvet/figure.hpp"
#include "support/text.hpp"

namespace opvet::history {
namespace {

/// With more hosts than this, a column is a host type. With more types than this, the last column has the rest.
constexpr std::size_t most_columns = 32;

/// With more untroubled tests than this, they share one row.
constexpr std::ptrdiff_t most_clean_rows = 20;

using Place = std::pair<int, int>;  ///< A machine and a host.

std::string label_of(const History& history, Place place) {
  const auto [machine, host] = place;
  if (machine == History::unknown) return host == History::unknown ? "unknown host" : history.hosts[host];
  const std::string type = hardware_name(history.machines[machine]);
  return host == History::unknown ? type : history.hosts[host] + ": " + type;
}

/// Names the grid's columns, and returns each run's.
std::vector<std::size_t> add_columns(const History& history, Grid& grid) {
  std::map<Place, std::size_t> columns;
  for (const History::Run& run : history.runs) columns[{run.machine, run.host}];
  const bool by_type = columns.size() > most_columns && !history.machines.empty();
  const auto place_of = [&](History::Run run) { return Place(run.machine, by_type ? History::unknown : run.host); };
  columns.clear();
  for (const History::Run& run : history.runs) columns[place_of(run)];

  grid.across = by_type ? "host type" : "host";
  for (auto& [place, column] : columns) {
    if (grid.columns.size() < most_columns) {
      grid.columns.push_back(label_of(history, place));
    } else {
      grid.columns.back() = "all others";
    }
    column = grid.columns.size() - 1;
  }
  std::vector<std::size_t> by_run;
  by_run.reserve(history.runs.size());
  for (const History::Run& run : history.runs) by_run.push_back(columns[place_of(run)]);
  return by_run;
}

struct Ranked {
  const Test* test;
  stats::Tally runs;

  [[nodiscard]] bool is_clean() const { return runs.failures == 0 && runs.trials > 0; }
};

}  // namespace

Figures draw_matrix(const History& history, std::span<const Test* const> tests) {
  if (tests.empty()) return {};
  std::vector<Ranked> ranked;
  ranked.reserve(tests.size());
  for (const Test* test : tests) {
    ranked.push_back({test, totals_of(*test).runs});
  }
  std::ranges::stable_sort(ranked, {}, [](const Ranked& one) { return std::pair(one.is_clean(), -one.runs.failures); });
  const auto clean = std::ranges::count_if(ranked, &Ranked::is_clean);

  Grid grid;
  const std::vector<std::size_t> columns = add_columns(history, grid);
  bool pooling = false;
  for (const Ranked& one : ranked) {
    if (!pooling) {
      pooling = one.is_clean() && clean > most_clean_rows;
      grid.rows.push_back({"", pooling ? count_of(clean, "test") + " that never failed" : one.test->id,
                           std::vector<Counts>(grid.columns.size())});
    }
    for (const Outcome& outcome : one.test->outcomes) {
      Counts& counts = grid.rows.back().cells[columns[outcome.run]];
      ++(outcome.failed > 0 ? counts.failed : outcome.ran() ? counts.passed : counts.skipped);
    }
  }
  Figures figures;
  add_figure(figures,
             {"Runs by test and host", "Failed runs, of those made. One failed try fails its run.", std::move(grid)});
  return figures;
}

}  // namespace opvet::history
