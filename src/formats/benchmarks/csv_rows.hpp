#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace opvet::perf {

struct CsvRow {
  std::size_t line = 0;
  std::vector<std::string> cells;  ///< Trimmed, and without the empty ones at the end.
  bool has_separator = false;
};

struct CsvTable {
  char separator = ',';
  std::vector<CsvRow> rows;  ///< Without empty rows and `#` comments.
};

/// Splits RFC 4180 text whose separator is a comma, semicolon, tab or bar. Throws an InputError about `source`.
[[nodiscard]] CsvTable split_csv(std::string_view text, const std::string& source);

}  // namespace opvet::perf
