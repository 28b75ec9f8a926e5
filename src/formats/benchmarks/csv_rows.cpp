#include "formats/benchmarks/csv_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::perf {
namespace {

class Splitter {
 public:
  Splitter(std::string_view text, char separator) : text_(text), separator_(separator) {}

  [[nodiscard]] bool done() const { return text_.empty(); }
  [[nodiscard]] bool unclosed() const { return unclosed_; }

  CsvRow next_row() {
    CsvRow row{line_++};
    if (text_.starts_with("# ") || (row.line == 1 && text_.starts_with("sep="))) {  // The latter is for Excel.
      text_.remove_prefix(std::min(text_.find_first_of("\r\n"), text_.size()));
    } else {
      do {
        row.cells.push_back(next_cell());
      } while (take(separator_));
    }
    row.has_separator = row.cells.size() > 1;
    take('\r');
    take('\n');
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    return row;
  }

 private:
  bool take(char wanted) {
    if (!text_.starts_with(wanted)) return false;
    text_.remove_prefix(1);
    return true;
  }

  std::string next_cell() {
    while (take(' ')) {
    }
    std::string cell;
    bool quoted = take('"');
    while (!done() && (quoted || (text_[0] != separator_ && text_[0] != '\r' && text_[0] != '\n'))) {
      if (quoted && take('"') && !text_.starts_with('"')) {
        quoted = false;
        continue;
      }
      line_ += text_[0] == '\n';
      cell += text_[0];
      text_.remove_prefix(1);
    }
    unclosed_ |= quoted;
    return std::string(trim(cell));
  }

  std::string_view text_;
  char separator_;
  std::size_t line_ = 1;
  bool unclosed_ = false;
};

/// The separator that splits most of the first rows. The comma loses ties, as names and decimals hold commas too.
char separator_of(std::string_view text) {
  char best = ',';
  int most = 0;
  for (const char separator : {'\t', ';', ',', '|'}) {
    int split_rows = 0;
    Splitter splitter(text, separator);
    for (int i = 0; i < 100 && !splitter.done(); ++i) split_rows += splitter.next_row().cells.size() > 1;
    if (split_rows > most) best = separator;
    most = std::max(most, split_rows);
  }
  return best;
}

}  // namespace

CsvTable split_csv(std::string_view text, const std::string& source) {
  CsvTable table{separator_of(text)};
  for (Splitter splitter(text, table.separator); !splitter.done();) {
    CsvRow row = splitter.next_row();
    if (splitter.unclosed()) throw InputError(source, fmt::format("line {} opens a quote that never closes", row.line));
    if (!row.cells.empty()) table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace opvet::perf
