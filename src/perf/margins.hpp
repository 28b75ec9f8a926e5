#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "opvet/speed.hpp"

// How benchmarks are chosen by name, and given their margins.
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

}  // namespace opvet::perf
