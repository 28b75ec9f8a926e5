#include <fmt/format.h>

#include <map>

#include "formats/benchmarks/readers.hpp"
#include "support/input_error.hpp"

namespace opvet::perf {
namespace {

struct Device {
  std::string model;
  std::string label;  ///< Tells the second and later GPUs of one model from the first.
};

/// A device's number says only where it is plugged in, so it is no part of a name or a class.
std::map<double, Device> devices_of(Json root) {
  std::map<double, Device> devices;
  std::map<std::string_view, int> counts;
  for (const Json device : root["devices"].items()) {
    const std::string_view model = device["name"].text();
    const int count = ++counts[model];
    const double id = device["id"].number();
    if (id >= 0) devices[id] = {std::string(model), count > 1 ? fmt::format("GPU {}: ", count) : ""};
  }
  return devices;
}

std::string axes_of(std::string_view state) {
  if (state.starts_with("Device=")) state.remove_prefix(std::min(state.find(' '), state.size() - 1) + 1);
  return state.empty() ? "" : fmt::format(" {}", state);
}

/// The tags that can stand for a metric, best first.
std::vector<std::string_view> tags_of(std::string_view metric) {
  if (metric == real_time) return {"nv/cold/time/gpu/mean", "nv/batch/time/gpu/mean", "nv/cpu_only/time/cpu/mean"};
  if (metric == cpu_time) return {"nv/cold/time/cpu/mean", "nv/cpu_only/time/cpu/mean"};
  return {metric};
}

Json find_summary(Json state, std::string_view metric) {
  for (const std::string_view tag : tags_of(metric)) {
    for (const Json summary : state["summaries"].items()) {
      if (summary["tag"].text() == tag) return summary;
    }
  }
  return Json();
}

void read_state(Json state, std::string_view metric, Reading& reading) {
  if (state["is_skipped"].is_true()) {
    // nvbench marks a state that threw as skipped, with a reason that starts so.
    const std::string_view reason = state["skip_reason"].text();
    (reason.starts_with("Unexpected error") ? reading.problem : reading.skipped) =
        fmt::format("it was skipped: {}", reason);
    return;
  }
  const Json summary = find_summary(state, metric);
  if (!summary && metric != real_time) reading.skipped = lacks(metric);
  for (const Json datum : summary["data"].items()) {
    if (datum["name"].text() == "value") reading.value = datum["value"].number();
  }
  const std::string_view hint = metric == real_time || metric == cpu_time ? "duration" : summary["hint"].text();
  reading.unit = hint == "duration" ? "s" : hint == "byte_rate" ? "B/s" : hint == "item_rate" ? "items/s" : "";
}

}  // namespace

std::vector<Reading> read_nvbench(Json root, const std::string& source, std::string_view metric) {
  if (const double version = root["meta"]["version"]["json"]["major"].number(); version > 1) {
    throw InputError(source, fmt::format("has nvbench's JSON version {}; this opvet reads version 1", version));
  }
  std::map<double, Device> devices = devices_of(root);
  std::vector<Reading> readings;
  for (const Json benchmark : root["benchmarks"].items()) {
    for (const Json state : benchmark["states"].items()) {
      const double id = state["device"].number();
      const Device device = id >= 0 ? devices[id] : Device{};
      Reading& reading = readings.emplace_back();
      reading.name = fmt::format("{}{}{}", device.label, benchmark["name"].text(), axes_of(state["name"].text()));
      reading.machine = device.model;
      read_state(state, metric, reading);
    }
  }
  return readings;
}

}  // namespace opvet::perf
