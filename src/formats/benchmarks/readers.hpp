#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/benchmarks/reading.hpp"
#include "support/json_document.hpp"

// Each reader gives rows as the file has them. parse_results then checks values and names, for all alike.
namespace opvet::perf {

[[nodiscard]] std::vector<Reading> read_google_benchmark(Json root, std::string_view metric);
[[nodiscard]] std::vector<Reading> read_pytest_benchmark(Json root, std::string_view metric);
[[nodiscard]] std::vector<Reading> read_hyperfine(Json root, const std::string& source, std::string_view metric);
[[nodiscard]] std::vector<Reading> read_nvbench(Json root, const std::string& source, std::string_view metric);
[[nodiscard]] std::vector<Reading> read_catch2(std::string_view xml, const std::string& source);
[[nodiscard]] std::vector<Reading> read_csv(std::string_view text, const std::string& source, std::string_view metric);

/// Whether this is PyTorch's `{"<test>": {"mean": ..., "sigma": ...}}`.
[[nodiscard]] bool is_mean_and_sigma(Json root);
[[nodiscard]] std::vector<Reading> read_mean_and_sigma(Json root);

/// The median of repeated measurements; but if one of them is no measurement, that one.
[[nodiscard]] double typical(std::span<const double> values);

/// The `skipped` of a benchmark that does not report the chosen metric.
[[nodiscard]] std::string lacks(std::string_view metric);

inline constexpr std::string_view repeated_name = "its name repeats, so the result is ambiguous";

}  // namespace opvet::perf
