#include <algorithm>

#include "formats/benchmarks/readers.hpp"

namespace opvet::perf {

bool is_mean_and_sigma(Json root) {
  return std::ranges::any_of(root.members(), [](const auto& member) { return bool(member.second["mean"]); });
}

std::vector<Reading> read_mean_and_sigma(Json root) {
  std::vector<Reading> readings;
  for (const auto& [name, entry] : root.members()) {
    // The other members describe the commit and the machine in words.
    if (entry.is_object())
      readings.push_back({.name = std::string(name), .value = entry["mean"].number(), .unit = "s"});
  }
  return readings;
}

}  // namespace opvet::perf
