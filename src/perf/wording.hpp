#pragma once

#include <span>
#include <string>
#include <string_view>

#include "opvet/report.hpp"
#include "opvet/speed.hpp"

// What the stored gate and paired timing share: how benchmarks are chosen, and how a ratio is told.
namespace opvet::perf {

/// Whether a name fits a pattern in which `*` stands for any text, and nothing else is special.
[[nodiscard]] bool matches(std::string_view pattern, std::string_view name);

template <class Patterns>
[[nodiscard]] bool matches_any(const Patterns& patterns, std::string_view name) {
  for (const std::string& pattern : patterns) {
    if (matches(pattern, name)) return true;
  }
  return false;
}

/// The last margin whose pattern fits, if any does.
[[nodiscard]] std::optional<double> margin_for(std::span<const Margin> margins, std::string_view name);

/// Throws std::invalid_argument unless the number is finite and positive.
void require_positive(double value, std::string_view what);

/// Throws std::invalid_argument for a margin that is not positive, or whose pattern fits none of the names.
void check_margins(std::span<const Margin> margins, std::span<const std::string> names);

/// Whether a time fell so far, and to so little, that the optimiser has removed the work or a device was not waited
/// for.
[[nodiscard]] inline bool work_vanished(double old_seconds, double new_seconds) {
  return new_seconds < 100e-9 && new_seconds < old_seconds / 200;
}

/// How many times as long the new code takes.
struct Ratio {
  double estimate;
  double low;
  double high;
};

/// "2.5%" for 0.025.
[[nodiscard]] std::string percent_text(double fraction);

/// "4.1% slower", "12% faster", "3.2 times slower".
[[nodiscard]] std::string change_text(double ratio);

/// "1.041 [1.032, 1.050]".
[[nodiscard]] std::string to_string(const Ratio& ratio);

/// `ratio` and `interval`.
[[nodiscard]] Details to_details(const Ratio& ratio);

[[nodiscard]] Finding invalid_finding(std::string subject, std::string message);

/// Puts the findings that decide the verdict first, keeping their order otherwise, and settles the Report.
void settle_worst_first(Report& report);

}  // namespace opvet::perf
