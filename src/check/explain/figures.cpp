#include "check/explain/figures.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>

#include "opvet/figure.hpp"

namespace opvet::vetting {
namespace {

constexpr std::size_t most_columns = 48;

/// What a grid has across: a number for each case, and its name.
struct Across {
  std::string title;
  std::function<std::int64_t(const Case&)> of;
  std::function<std::string(std::int64_t)> label = [](std::int64_t size) { return std::to_string(size); };
};

void count(const Outcome& outcome, Counts& counts) {
  ++(!outcome.faults.empty() ? counts.failed : outcome.status == Outcome::judged ? counts.passed : counts.skipped);
}

/// Each unusual layout among its operands, or else contiguous.
std::set<Layout::Kind> layouts_of(const Case& of) {
  std::set<Layout::Kind> kinds;
  for (const Layout layout : of.layouts) {
    if (layout.kind != Layout::contiguous) kinds.insert(layout.kind);
  }
  return kinds.empty() ? std::set{Layout::contiguous} : kinds;
}

std::string label_of(Layout::Kind kind) {
  return kind == Layout::broadcast ? "broadcast" : kind == Layout::huge ? "huge stride" : name(Layout{kind});
}

/// Names the grid's columns, and returns each number's column. Where they are too many, neighbours share one if they
/// ended alike, which keeps every edge between passing and failing sizes.
std::map<std::int64_t, std::size_t> add_columns(const std::vector<const Record*>& records, const Across& across,
                                                Grid& grid) {
  std::map<std::int64_t, Counts> totals;
  for (const Record* record : records) count(record->outcome, totals[across.of(record->what)]);
  std::map<std::int64_t, std::size_t> columns;
  std::optional<std::pair<bool, bool>> last_ending;
  std::string first;
  for (const auto& [number, counts] : totals) {
    const std::pair ending(counts.failed > 0, counts.passed > 0);
    if (totals.size() > most_columns && ending == last_ending) {
      grid.columns.back() = first + " to " + across.label(number);
    } else {
      grid.columns.push_back(first = across.label(number));
    }
    last_ending = ending;
    columns[number] = grid.columns.size() - 1;
  }
  return columns;
}

/// A row is a dtype, or with `by_layout` one layout of it.
Grid grid_of(const Problem& problem, const std::vector<const Record*>& records, const Across& across, bool by_layout) {
  Grid grid{.across = across.title};
  const auto columns = add_columns(records, across, grid);
  std::map<std::pair<std::size_t, Layout::Kind>, std::vector<Counts>> rows;
  for (const Record* record : records) {
    for (const Layout::Kind kind : by_layout ? layouts_of(record->what) : std::set{Layout::contiguous}) {
      std::vector<Counts>& cells = rows[{record->what.build, kind}];
      cells.resize(grid.columns.size());
      count(record->outcome, cells[columns.at(across.of(record->what))]);
    }
  }
  for (auto& [key, cells] : rows) {
    const std::string dtype(name(problem.builds[key.first].dtype));
    grid.rows.push_back({by_layout ? dtype : "", by_layout ? label_of(key.second) : dtype, std::move(cells)});
  }
  return grid;
}

Across largest_size(const Problem& problem) {
  if (problem.dimensions.empty()) {
    return {"sizes", [](const Case& /*of*/) { return 0; }, [](std::int64_t /*size*/) { return "fixed"; }};
  }
  static constexpr std::array<std::int64_t, 7> ends = {1, 7, 31, 127, 511, 2047, 8191};
  return {
      problem.dimensions.size() == 1 ? problem.dimensions[0].name : "largest dimension",
      [](const Case& of) { return std::ranges::lower_bound(ends, std::ranges::max(of.point.sizes)) - ends.begin(); },
      [](std::int64_t i) {
        const std::string start = std::to_string(i == 0 ? 0 : ends[i - 1] + 1);
        return start + (i == std::ssize(ends) ? " and up" : " to " + std::to_string(ends[i]));
      }};
}

}  // namespace

Figures draw_sweep(const Problem& problem, const Sweep& sweep) {
  std::vector<const Record*> records;
  for (const Record& record : sweep.records) {
    if (record.outcome.status != Outcome::inapplicable) records.push_back(&record);
  }
  Figures figures;
  if (records.empty()) return figures;
  add_figure(figures, {"Cases by size, dtype and layout",
                       "Failed cases, of those judged. A case counts under each unusual layout among its operands. "
                       "Skipped cases are those that the "
                       "reference refused or the kernel declined.",
                       grid_of(problem, records, largest_size(problem), true)});
  if (std::ranges::all_of(records, [](const Record* record) { return record->outcome.faults.empty(); })) return figures;

  for (std::size_t i = 0; i < problem.dimensions.size(); ++i) {
    const Across dimension{problem.dimensions[i].name, [i](const Case& of) { return of.point.sizes[i]; }};
    add_figure(figures, {"Cases by " + dimension.title, "", grid_of(problem, records, dimension, false)});
  }
  const Across values{"inputs", [](const Case& of) { return static_cast<std::int64_t>(of.family); },
                      [](std::int64_t family) { return std::string(name(static_cast<Family>(family))); }};
  add_figure(figures, {"Cases by values", "", grid_of(problem, records, values, false)});
  return figures;
}

}  // namespace opvet::vetting
