#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "formats/benchmarks/readers.hpp"
#include "formats/benchmarks/units.hpp"

namespace opvet::perf {
namespace {

/// The rows of one benchmark.
struct Rows {
  std::string_view name;
  std::vector<Json> repetitions;
  std::vector<Json> medians;
  std::vector<Json> means;
  std::size_t last = 0;    ///< The place of its latest repetition in the file.
  bool scattered = false;  ///< Whether other rows lie between its repetitions.
};

struct Role {
  std::string_view benchmark;
  std::string_view aggregate;  ///< Empty for a measurement.
};

Role role_of(Json row, const std::set<std::string, std::less<>>& names) {
  const std::string_view name = row["name"].text();
  if (const std::string_view aggregate = row["aggregate_name"].text(); !aggregate.empty()) {
    return {row["run_name"] ? row["run_name"].text() : name.substr(0, name.rfind('_')), aggregate};
  }
  const std::size_t cut = name.rfind('_');
  if (row["run_type"].text() == "iteration" || cut == std::string_view::npos) return {name, {}};
  // Old files mark an aggregate by its suffix alone. A benchmark that is called "running_mean" has no such sibling.
  const Role role = {name.substr(0, cut), name.substr(cut + 1)};
  const auto has = [&](std::string_view suffix) { return names.contains(fmt::format("{}{}", role.benchmark, suffix)); };
  const std::string_view end = role.aggregate;
  if ((end == "BigO" || end == "RMS") && has("_BigO") && has("_RMS")) return role;
  const bool statistic = end == "mean" || end == "median" || end == "stddev" || end == "cv";
  return statistic && has("_mean") && has("_stddev") ? role : Role{name, {}};
}

std::vector<Rows> grouped(const std::vector<Json>& rows) {
  std::set<std::string, std::less<>> names;
  for (const Json row : rows) names.emplace(row["name"].text());
  std::vector<Rows> groups;
  std::map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto [name, aggregate] = role_of(rows[i], names);
    if (!aggregate.empty() && aggregate != "mean" && aggregate != "median") continue;
    const auto [place, fresh] = places.try_emplace(name, groups.size());
    if (fresh) groups.push_back({name});
    Rows& group = groups[place->second];
    if (aggregate.empty()) {
      group.scattered |= !group.repetitions.empty() && group.last + 1 != i;
      group.last = i;
    }
    (aggregate.empty() ? group.repetitions : aggregate == "mean" ? group.means : group.medians).push_back(rows[i]);
  }
  return groups;
}

/// Whether the rows come from several benchmarks of one name, rather than from repetitions of one.
bool ambiguous(const Rows& group) {
  if (group.medians.size() > 1 || group.means.size() > 1) return true;
  std::set<double> indices;
  for (const Json row : group.repetitions) {
    const double index = row["repetition_index"].number();
    if (index >= 0 ? !indices.insert(index).second : group.scattered) return true;
    if (group.repetitions.size() > 1 && row["repetitions"].number() == 1) return true;
  }
  return false;
}

Unit unit_of(Json row, std::string_view metric) {
  if (metric == real_time || metric == cpu_time) return parse_unit(row["time_unit"] ? row["time_unit"].text() : "ns");
  return {metric == "bytes_per_second" ? "B/s" : metric == "items_per_second" ? "items/s" : ""};
}

Reading summarise(const Rows& group, std::string_view metric) {
  const bool timed = metric == real_time || metric == cpu_time;
  const std::string key = fmt::format("{}{}", metric, timed ? "_time" : "");
  Reading reading{.name = std::string(group.name)};
  std::vector<double> values;
  const auto& summaries = group.medians.empty() ? group.means : group.medians;
  for (const Json row : group.repetitions.empty() ? summaries : group.repetitions) {
    const Unit unit = unit_of(row, metric);
    if (row["error_occurred"].is_true()) {
      reading.problem = fmt::format("it reported an error: {}", row["error_message"].text());
    } else if (row["skipped"].is_true()) {
      reading.skipped = fmt::format("it was skipped: {}", row["skip_message"].text());
    } else if (!timed && !row[key]) {
      reading.skipped = lacks(metric);
    } else if (timed && unit.base != "s") {
      reading.problem = fmt::format("its time unit '{}' is unknown", unit.base);
    }
    values.push_back(row[key].number() * unit.factor);
    reading.unit = unit.base;
  }
  reading.value = typical(values);
  if (reading.problem.empty() && ambiguous(group)) reading.problem = repeated_name;
  return reading;
}

}  // namespace

std::vector<Reading> read_google_benchmark(Json root, std::string_view metric) {
  std::vector<Reading> readings;
  for (const Rows& group : grouped(root["benchmarks"].items())) readings.push_back(summarise(group, metric));
  return readings;
}

}  // namespace opvet::perf
