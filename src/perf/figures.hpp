#pragma once

#include <span>
#include <string_view>

#include "opvet/report.hpp"
#include "perf/ratio.hpp"
#include "perf/series.hpp"

namespace opvet::perf {

/// One benchmark beside what it is held to.
struct Timing {
  std::string_view subject;
  Ratio ratio;
  double limit;  ///< The greatest ratio that passes.
  double before;
  double now;
  std::string_view unit;
  const Series* stored = nullptr;
  int sign = 1;  ///< 1 where a greater stored value is slower, -1 where it is faster.
};

/// The ratios with their intervals and history. Those that have a finding come first, and then the slowest.
[[nodiscard]] Figures draw_timings(std::span<const Timing> timings, std::span<const Finding> findings);

}  // namespace opvet::perf
