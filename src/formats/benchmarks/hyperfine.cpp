#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/benchmarks/readers.hpp"
#include "formats/benchmarks/units.hpp"
#include "stats/quantile.hpp"
#include "support/input_error.hpp"

namespace opvet::perf {
namespace {

/// A command that failed has times like any other.
void check_exit(Json code, Reading& reading) {
  if (!code || code.number() == 0) return;
  reading.problem = std::isnan(code.number()) ? "the command was killed by a signal"
                                              : fmt::format("the command exited with status {}", code.number());
}

/// Single runs may be zero, since hyperfine subtracts the shell's start from them.
double median_run(std::vector<double> runs) {
  const auto bad = std::ranges::find_if(runs, [](double run) { return !std::isfinite(run) || run < 0; });
  return bad == runs.end() ? stats::median(std::move(runs)) : *bad;
}

void read_first_layout(Json row, std::string_view metric, Reading& reading) {
  reading.unit = "s";
  if (metric == real_time) {
    const double runs = median_run(row["times"].numbers());
    reading.value = row["median"] ? row["median"].number() : row["times"] ? runs : row["mean"].number();
    if (row["times"]) reading.problem = value_problem(runs);
    if (row["mean"] && reading.problem.empty()) reading.problem = value_problem(row["mean"].number());
  } else if (metric == cpu_time) {
    reading.value = row["user"].number() + row["system"].number();
  } else if (row[metric]) {
    reading.value = row[metric].is_list() ? median_run(row[metric].numbers()) : row[metric].number();
    if (metric == "memory_usage_byte") reading.unit = "B";
  } else {
    reading.skipped = lacks(metric);
  }
  for (const Json code : row["exit_codes"].items()) check_exit(code, reading);
}

void read_second_layout(Json row, std::string_view metric, Reading& reading) {
  const std::string_view key = metric == real_time ? "time_wall_clock" : metric == cpu_time ? "time_cpu" : metric;
  std::vector<double> runs;
  for (const Json run : row["measurements"].items()) {
    check_exit(run["exit_code"], reading);
    if (!run[key] && metric != real_time) reading.skipped = lacks(metric);
    const Unit unit = parse_unit(run[key]["unit"].text());
    runs.push_back(run[key]["value"].number() * unit.factor);
    reading.unit = unit.base;
  }
  reading.value = median_run(std::move(runs));
}

}  // namespace

std::vector<Reading> read_hyperfine(Json root, const std::string& source, std::string_view metric) {
  if (const double version = root["schema_version"].number(); version > 2) {
    throw InputError(source, fmt::format("has hyperfine's schema {}; this opvet reads up to 2", version));
  }
  std::vector<Reading> readings;
  for (const Json row : root["results"].items()) {
    Reading& reading = readings.emplace_back();
    reading.name = row[row["name"].text().empty() ? "command" : "name"].text();
    (row["measurements"] ? read_second_layout : read_first_layout)(row, metric, reading);
  }
  return readings;
}

}  // namespace opvet::perf
