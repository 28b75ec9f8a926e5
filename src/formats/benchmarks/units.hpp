#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace opvet::perf {

struct Unit {
  std::string base;  ///< "s", "B", "B/s", "flop/s", or any other unit as it was written.
  double factor = 1;
};

/// "ms" is 0.001 "s", and "GiB/s" is 2^30 "B/s".
[[nodiscard]] Unit parse_unit(std::string_view text);

/// Whether a unit or a heading speaks of work done in a time: "GB/s", "tokens_per_second", "throughput".
[[nodiscard]] bool is_rate(std::string_view name);

/// By the unit, or where there is none, by the metric's name.
[[nodiscard]] bool more_is_better(std::string_view unit, std::string_view metric);

/// With a prefix that suits the size: "1.25 ms".
[[nodiscard]] std::string quantity_text(double value, std::string_view base);

}  // namespace opvet::perf
