#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace opvet::perf {

/// The two metrics that every tool spells in its own way. Any other name is a counter's.
inline constexpr std::string_view real_time = "real";
inline constexpr std::string_view cpu_time = "cpu";

inline constexpr std::size_t file_limit_mib = 512;

/// What one result file says about one benchmark.
struct Reading {
  std::string name;
  double value = std::numeric_limits<double>::quiet_NaN();
  std::string unit;     ///< Without a prefix, so "s" for every time. Empty where the file gives none.
  std::string machine;  ///< The class of machine; empty where the file names none.
  std::string problem;  ///< Why the value cannot be used; empty if it can.
  std::string skipped;  ///< Why there is no value though nothing went wrong; empty if there is one.
  std::string source;   ///< The file.

  [[nodiscard]] bool usable() const { return problem.empty() && skipped.empty(); }
};

/// Reads any supported format, told apart by content. Each name comes once for each machine, and each usable value is
/// finite and positive. Throws InputError for a file that is unreadable or holds nothing to compare.
[[nodiscard]] std::vector<Reading> read_results(const std::filesystem::path& path, std::string_view metric);
[[nodiscard]] std::vector<Reading> parse_results(std::string_view bytes, const std::string& source,
                                                 std::string_view metric);

/// Why a number is no measurement; empty if it is one.
[[nodiscard]] std::string value_problem(double value);

}  // namespace opvet::perf
