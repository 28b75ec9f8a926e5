#include "perf/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <stdexcept>

#include "support/text.hpp"

namespace opvet::perf {

bool matches(std::string_view pattern, std::string_view name) {
  const std::vector<std::string_view> pieces = split(pattern, '*');
  if (pieces.size() == 1) return pattern == name;
  if (!name.starts_with(pieces.front())) return false;
  name.remove_prefix(pieces.front().size());
  for (std::size_t i = 1; i + 1 < pieces.size(); ++i) {
    const std::size_t place = name.find(pieces[i]);
    if (place == std::string_view::npos) return false;
    name.remove_prefix(place + pieces[i].size());
  }
  return name.ends_with(pieces.back());
}

std::optional<double> margin_for(std::span<const Margin> margins, std::string_view name) {
  const auto found = std::find_if(margins.rbegin(), margins.rend(),
                                  [&](const Margin& margin) { return matches(margin.pattern, name); });
  return found == margins.rend() ? std::nullopt : std::optional(found->fraction);
}

void require_positive(double value, std::string_view what) {
  if (!std::isfinite(value) || value <= 0) {
    throw std::invalid_argument(fmt::format("{} must be finite and above zero, not {}", what, value));
  }
}

void check_margins(std::span<const Margin> margins, std::span<const std::string> names) {
  for (const Margin& margin : margins) {
    require_positive(margin.fraction, "a margin");
    if (std::ranges::none_of(names, [&](const std::string& name) { return matches(margin.pattern, name); })) {
      throw std::invalid_argument(fmt::format("the margin for '{}' fits no benchmark; their names are like '{}'",
                                              margin.pattern, names.empty() ? "" : names.front()));
    }
  }
}

std::string percent_text(double fraction) {
  const double percent = 100 * fraction;
  return percent < 9.95 ? fmt::format("{:.2g}%", percent) : fmt::format("{:.0f}%", percent);
}

std::string change_text(double ratio) {
  const double times = std::max(ratio, 1 / ratio);
  const std::string_view way = ratio >= 1 ? "slower" : "faster";
  if (times >= 1.995) return fmt::format("{:.{}f} times {}", times, times < 10 ? 1 : 0, way);
  return fmt::format("{} {}", percent_text(std::round(1e4 * std::abs(ratio - 1)) / 1e4), way);
}

std::string to_string(const Ratio& ratio) {
  return fmt::format("{:#.4g} [{:#.4g}, {:#.4g}]", ratio.estimate, ratio.low, ratio.high);
}

Details to_details(const Ratio& ratio) {
  return {{"ratio", ratio.estimate}, {"interval", Value::List{ratio.low, ratio.high}}};
}

Finding invalid_finding(std::string subject, std::string message) {
  return {.kind = "invalid", .subject = std::move(subject), .message = std::move(message), .verdict = Verdict::invalid};
}

void settle_worst_first(Report& report) {
  std::ranges::stable_sort(
      report.findings, [](Verdict a, Verdict b) { return a != b && worse(a, b) == a; }, &Finding::verdict);
  report.settle();
}

}  // namespace opvet::perf
