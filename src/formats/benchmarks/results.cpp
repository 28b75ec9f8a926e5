#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "formats/benchmarks/readers.hpp"
#include "stats/quantile.hpp"
#include "support/file.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::perf {
namespace {

void require_real_time(const std::string& source, std::string_view metric) {
  if (metric != real_time) throw InputError(source, fmt::format("holds only real time, not the metric '{}'", metric));
}

std::vector<Reading> read_json(std::string_view bytes, const std::string& source, std::string_view metric) {
  const JsonDocument document(bytes, source);
  const Json root = document.root();
  if (root["benchmarks"].is_list()) {
    const std::vector<Json> rows = root["benchmarks"].items();
    if (rows.empty()) return {};
    if (rows[0]["states"]) return read_nvbench(root, source, metric);
    if (rows[0]["stats"] || root["machine_info"]) return read_pytest_benchmark(root, metric);
    return read_google_benchmark(root, metric);
  }
  if (root["results"].is_list()) return read_hyperfine(root, source, metric);
  if (is_mean_and_sigma(root)) {
    require_real_time(source, metric);
    return read_mean_and_sigma(root);
  }
  throw InputError(source,
                   "has nothing to compare: it is JSON, but not that of Google Benchmark, pytest-benchmark, hyperfine "
                   "or nvbench, nor a table of mean and sigma");
}

std::vector<Reading> read_rows(std::string_view bytes, const std::string& source, std::string_view metric) {
  bytes = without_byte_order_mark(bytes);
  if (bytes.find('\0') != std::string_view::npos) {
    throw InputError(source, "is binary or UTF-16; benchmark results must be UTF-8 text");
  }
  const std::string_view text = trim(bytes);
  if (text.starts_with('{') || (text.starts_with('[') && text.ends_with(']'))) return read_json(bytes, source, metric);
  if (!text.starts_with('<')) return read_csv(bytes, source, metric);
  require_real_time(source, metric);
  return read_catch2(bytes, source);
}

/// Checks each value, and folds the rows that share a name into one that is invalid.
std::vector<Reading> checked(std::vector<Reading> rows, const std::string& source) {
  std::vector<Reading> readings;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (Reading& row : rows) {
    if (row.name.empty()) throw InputError(source, "holds a benchmark without a name");
    row.name = valid_utf8(row.name);
    row.unit = valid_utf8(row.unit);
    row.machine = valid_utf8(row.machine);
    row.source = source;
    if (row.usable()) row.problem = value_problem(row.value);
    const auto [place, fresh] = places.try_emplace({row.machine, row.name}, readings.size());
    if (fresh) {
      readings.push_back(std::move(row));
    } else if (Reading& first = readings[place->second]; first.skipped.empty() || row.skipped.empty()) {
      first.problem = repeated_name;
    }
  }
  return readings;
}

}  // namespace

std::string value_problem(double value) {
  if (std::isnan(value)) return "the result is NaN, or no number at all";
  if (std::isinf(value)) return "the result is infinite";
  if (value <= 0) return fmt::format("the result is {}, not positive", value == 0 ? "zero" : "negative");
  return {};
}

double typical(std::span<const double> values) {
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value) || value <= 0; });
  return bad == values.end() ? stats::median({values.begin(), values.end()}) : *bad;
}

std::string lacks(std::string_view metric) { return fmt::format("it does not report the metric '{}'", metric); }

std::vector<Reading> parse_results(std::string_view bytes, const std::string& source, std::string_view metric) {
  std::vector<Reading> readings = checked(read_rows(bytes, source, metric), source);
  if (readings.empty()) throw InputError(source, "has nothing to compare: it holds no benchmark results");
  if (std::ranges::all_of(readings, [](const Reading& row) { return row.problem.empty() && !row.usable(); })) {
    throw InputError(source, fmt::format("has nothing to compare: no benchmark has a value. Of {}, {}",
                                         readings[0].name, readings[0].skipped));
  }
  return readings;
}

std::vector<Reading> read_results(const std::filesystem::path& path, std::string_view metric) {
  return parse_results(read_file(path, file_limit_mib), path, metric);
}

}  // namespace opvet::perf
