#include "formats/benchmarks/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "support/text.hpp"
#include "support/words.hpp"

namespace opvet::perf {
namespace {

struct Scale {
  std::string_view name;
  double factor;
};

constexpr Scale times[] = {{"ps", 1e-12},  {"ns", 1e-9},
                           {"nsec", 1e-9}, {"nanosecond", 1e-9},
                           {"us", 1e-6},   {"µs", 1e-6},
                           {"μs", 1e-6},   {"microsecond", 1e-6},
                           {"usec", 1e-6}, {"millisecond", 1e-3},
                           {"ms", 1e-3},   {"msec", 1e-3},
                           {"s", 1},       {"sec", 1},
                           {"second", 1},  {"min", 60},
                           {"minute", 60}, {"h", 3600},
                           {"hour", 3600}};
constexpr Scale prefixes[] = {{"", 1},     {"k", 1e3},     {"K", 1e3},     {"M", 1e6},     {"G", 1e9},    {"T", 1e12},
                              {"P", 1e15}, {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}};

/// Spellings in lower case, with their base. These take a prefix.
constexpr std::pair<std::string_view, std::string_view> amounts[] = {
    {"byte", "B"},         {"bytes", "B"},    {"bytes/s", "B/s"}, {"flops", "flop/s"}, {"flop/s", "flop/s"},
    {"flops/s", "flop/s"}, {"ops/s", "op/s"}, {"op/s", "op/s"},   {"ops/sec", "op/s"}, {"items/s", "items/s"}};

std::optional<double> seconds_in(std::string_view name) {
  for (const std::string_view each : {"/op", "/iter"}) {
    if (name.ends_with(each)) name.remove_suffix(each.size());
  }
  if (name.size() > 3 && name.ends_with('s')) name.remove_suffix(1);
  const auto* const found = std::ranges::find(times, name, &Scale::name);
  return found == std::end(times) ? std::nullopt : std::optional(found->factor);
}

std::string_view amount_base(std::string_view name) {
  if (name == "B" || name == "B/s") return name;  // In lower case these would be bits.
  const std::string folded = lower(name);
  for (const auto& [spelling, base] : amounts) {
    if (folded == spelling) return base;
  }
  return {};
}

}  // namespace

Unit parse_unit(std::string_view text) {
  text = trim(text);
  if (const auto factor = seconds_in(lower(text))) return {"s", *factor};
  for (const Scale& prefix : prefixes) {
    if (!text.starts_with(prefix.name)) continue;
    const std::string_view base = amount_base(text.substr(prefix.name.size()));
    if (!base.empty()) return {std::string(base), prefix.factor};
  }
  return {std::string(text)};
}

bool is_rate(std::string_view name) {
  std::string folded = lower(name);
  if (folded.ends_with("/s") || folded.ends_with("/sec") || folded.ends_with("/second")) return true;
  std::ranges::replace_if(folded, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  const std::vector<std::string_view> said = words(folded);
  const auto says = [&](std::string_view choices) {
    return std::ranges::find_first_of(said, words(choices)) != said.end();
  };
  if (says("reciprocal inverse cycles")) return false;  // As in the tables of instructions' throughput.
  return says("throughput bandwidth speedup fps qps rps tps iops gops tops mbps gbps") ||
         folded.find("per sec") != folded.npos || folded.ends_with(" per s") ||
         std::ranges::any_of(said, [](std::string_view word) { return word.ends_with("flops"); });
}

bool more_is_better(std::string_view unit, std::string_view metric) { return is_rate(unit.empty() ? metric : unit); }

std::string quantity_text(double value, std::string_view base) {
  if (base.empty()) return fmt::format("{:.4g}", value);
  static constexpr Scale small[] = {{"n", 1e-9}, {"µ", 1e-6}, {"m", 1e-3}, {"", 1}};
  static constexpr Scale large[] = {{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {"T", 1e12}};
  const std::span<const Scale> scales = base == "s" ? std::span<const Scale>(small) : large;
  Scale chosen = scales.front();
  for (const Scale& scale : scales) {
    if (value >= scale.factor) chosen = scale;
  }
  return fmt::format("{:.4g} {}{}", value / chosen.factor, chosen.name, base);
}

}  // namespace opvet::perf
