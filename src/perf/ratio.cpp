#include "perf/ratio.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace opvet::perf {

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

}  // namespace opvet::perf
