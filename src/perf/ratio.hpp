#pragma once

#include <string>

#include "opvet/value.hpp"

// How a change of speed is told.
namespace opvet::perf {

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

}  // namespace opvet::perf
