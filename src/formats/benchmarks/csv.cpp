#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>

#include "formats/benchmarks/csv_rows.hpp"
#include "formats/benchmarks/readers.hpp"
#include "formats/benchmarks/units.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::perf {
namespace {

constexpr std::size_t nowhere = std::string::npos;

struct Columns {
  std::size_t name = 0;
  std::size_t value = 1;
  std::size_t unit = 2;
  std::size_t count = 3;
  std::string heading_unit;  ///< From a heading such as "time (ms)".
};

/// "Time (ms)" and "time_ms" are both the word "time" with the unit "ms".
std::pair<std::string, std::string> split_heading(std::string_view heading) {
  if (const std::size_t open = heading.find_first_of("(["); open != nowhere && heading.size() > open + 1) {
    return {lower(trim(heading.substr(0, open))), std::string(heading.substr(open + 1, heading.size() - open - 2))};
  }
  const std::size_t cut = heading.find_last_of("_ ");
  if (cut == nowhere || parse_unit(heading.substr(cut + 1)).base != "s") return {lower(heading), ""};
  const std::string name = lower(heading.substr(0, cut));
  if (name.ends_with("_per") || name.ends_with(" per")) return {lower(heading), ""};
  return {name, std::string(heading.substr(cut + 1))};
}

std::size_t find_column(const CsvRow& row, std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      std::string heading = split_heading(row.cells[i]).first;
      if (heading == word) return i;
      std::ranges::replace(heading, ' ', '_');
      if (heading == word) return i;
    }
  }
  return nowhere;
}

std::size_t value_column(const CsvRow& row, std::string_view metric) {
  if (metric == real_time) return find_column(row, {"value", "real_time", "time", "median", "mean", "seconds"});
  return metric == cpu_time ? find_column(row, {"cpu_time", "cpu"}) : find_column(row, {lower(metric)});
}

bool holds_number(const CsvRow& row) {
  return std::ranges::any_of(row.cells, [](const std::string& cell) { return parse_number(cell).has_value(); });
}

/// A header is known by its words, so that a first benchmark with a broken value is never taken for one.
std::optional<Columns> header_of(const CsvRow& row, const std::string& source, std::string_view metric) {
  if (row.cells.size() < 2) return std::nullopt;
  Columns columns{.name = find_column(row, {"name", "benchmark", "benchmark_name", "test", "kernel", "command"}),
                  .value = value_column(row, metric),
                  .unit = find_column(row, {"unit", "units", "time_unit"}),
                  .count = row.cells.size()};
  if (columns.name == nowhere && (columns.value == nowhere || columns.value == 0)) return std::nullopt;
  if (columns.name == nowhere) columns.name = 0;
  const bool only_choice = columns.name == 0 && columns.count == (columns.unit == 2 ? 3 : 2);
  if (columns.value == nowhere && only_choice && metric == real_time) columns.value = 1;
  if (columns.value == nowhere) {
    throw InputError(source, fmt::format("line {} names no column '{}'; choose one with --metric", row.line,
                                         metric == real_time ? "value" : metric));
  }
  const std::string& heading = row.cells[columns.value];
  columns.heading_unit = split_heading(heading).second;
  const std::string base = parse_unit(heading).base;
  if (columns.heading_unit.empty() && (base == "s" || is_rate(base))) columns.heading_unit = heading;
  return columns;
}

/// Whether the text is like "1,234", where the mark may as well group thousands.
bool may_group_thousands(std::string_view text, char mark) {
  const std::size_t at = text.find(mark);
  return at <= 3 && text.size() == at + 4 && text[0] != '0';
}

/// The marks that some value shows to be decimal ones.
struct DecimalMarks {
  bool comma = false;
  bool point = false;
  bool none = false;  ///< Some value has no mark at all.
};

DecimalMarks decimal_marks(std::span<const CsvRow> rows, std::size_t column) {
  DecimalMarks marks;
  for (const CsvRow& row : rows) {
    const std::string_view text = column < row.cells.size() ? row.cells[column] : std::string_view();
    const auto shows = [&](char mark) {
      return std::ranges::count(text, mark) == 1 && !may_group_thousands(text, mark);
    };
    marks.comma |= shows(',');
    marks.point |= shows('.');
    marks.none |= parse_whole<std::int64_t>(text).has_value();
  }
  return marks;
}

/// Where commas do not separate cells, one may be a decimal mark.
void read_value(std::string text, char separator, DecimalMarks marks, Reading& reading) {
  const std::string written = text;
  const std::size_t comma = text.find(',');
  if (comma != nowhere && separator != ',') text[comma] = '.';
  if (may_group_thousands(written, ',') && (!marks.comma || marks.point)) {
    reading.problem = fmt::format("the comma in '{}' may mark decimals or thousands; use a point or nothing", written);
  } else if (may_group_thousands(written, '.') && (marks.comma || (separator == ';' && marks.none && !marks.point))) {
    reading.problem = fmt::format("the point in '{}' may mark thousands, going by the other values", written);
  } else if (const auto value = parse_number(text)) {
    reading.value = *value;
  } else {
    reading.problem = fmt::format("the result '{}' is not a number", written);
  }
}

Reading read_row(const CsvRow& row, const Columns& columns, char separator, DecimalMarks marks) {
  const auto cell = [&](std::size_t i) { return i < row.cells.size() ? row.cells[i] : std::string(); };
  Reading reading{.name = cell(columns.name)};
  read_value(cell(columns.value), separator, marks, reading);
  const Unit unit = parse_unit(cell(columns.unit).empty() ? columns.heading_unit : cell(columns.unit));
  reading.value *= unit.factor;
  reading.unit = unit.base;
  if (row.cells.size() > columns.count || parse_number(unit.base)) {
    reading.problem = "the row has a cell too many; quote a name that holds the separator, and use a decimal point";
  }
  if (!reading.problem.empty()) reading.problem += fmt::format(" (line {})", row.line);
  return reading;
}

}  // namespace

std::vector<Reading> read_csv(std::string_view text, const std::string& source, std::string_view metric) {
  const auto [separator, rows] = split_csv(text, source);
  std::optional<Columns> header;
  std::size_t first = 0;
  // Rows above a header are its title. Without one, so are the first rows that hold no separator.
  for (std::size_t i = 0; i < rows.size() && !header && !holds_number(rows[i]); ++i) {
    header = header_of(rows[i], source, metric);
    if (header) first = i + 1;
  }
  if (!header && metric != real_time) throw InputError(source, fmt::format("has no column headed '{}'", metric));
  if (!header) first = std::ranges::find_if(rows, &CsvRow::has_separator) - rows.begin();
  const std::span data = std::span(rows).subspan(first);
  const auto lone_cells = std::ranges::count_if(rows, [](const CsvRow& row) { return row.cells.size() < 2; });
  if (!header && 2 * lone_cells > std::ssize(rows)) {
    throw InputError(source,
                     "is not JSON, XML, or a CSV of name, value and optional unit; Google Benchmark writes JSON with "
                     "--benchmark_out=FILE");
  }
  const Columns columns = header.value_or(Columns{});
  const DecimalMarks marks = decimal_marks(data, columns.value);
  std::vector<Reading> readings;
  for (std::size_t i = first; i < rows.size(); ++i) {
    if (header && rows[i].cells == rows[first - 1].cells) continue;  // Files were joined, each with its header.
    readings.push_back(read_row(rows[i], columns, separator, marks));
    if (readings.back().name.empty()) throw InputError(source, fmt::format("line {} has no name", rows[i].line));
  }
  if (!header && !data.empty() && !holds_number(data[0]) && !readings[0].problem.empty()) {
    readings[0].problem += "; if it is a title, put the header name,value,unit below it";
  }
  return readings;
}

}  // namespace opvet::perf
