#include "formats/benchmarks/readers.hpp"
#include "machine/fingerprint.hpp"

namespace opvet::perf {
namespace {

std::string class_of(Json cpu) {
  Machine machine;
  machine.cpu = cpu[cpu["brand_raw"] ? "brand_raw" : "brand"].text();
  if (machine.cpu.empty() || machine.cpu == "unknown") return {};
  for (const Json flag : cpu["flags"].items()) machine.features.emplace(flag.text());
  return machine_class(machine);
}

Reading read_row(Json row, std::string_view metric) {
  Reading reading{.name = std::string(row[row["fullname"] ? "fullname" : "name"].text()), .unit = "s"};
  const Json stats = row["stats"];
  const bool cpu_timer = row["options"]["timer"].text().ends_with("process_time");
  if (metric == real_time || (metric == cpu_time && cpu_timer)) {
    reading.value = stats[stats["median"] ? "median" : "mean"].number();
    // One round of NaN spoils the mean, and may leave the median looking sound.
    if (stats["mean"]) reading.problem = value_problem(stats["mean"].number());
  } else if (row["extra_info"][metric]) {
    reading.value = row["extra_info"][metric].number();
    reading.unit.clear();
  } else if (metric == "min" || metric == "mean" || metric == "median" || metric == "max" || metric == "ops") {
    reading.value = stats[metric].number();
    if (metric == "ops") reading.unit = "op/s";
  } else {
    reading.skipped = lacks(metric);
  }
  return reading;
}

}  // namespace

std::vector<Reading> read_pytest_benchmark(Json root, std::string_view metric) {
  const std::string machine = class_of(root["machine_info"]["cpu"]);
  std::vector<Reading> readings;
  for (const Json row : root["benchmarks"].items()) readings.emplace_back(read_row(row, metric)).machine = machine;
  return readings;
}

}  // namespace opvet::perf
