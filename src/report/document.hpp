#pragma once

// The formats of report files. A file is made of sections, one for each Report, so that Reports from many processes
// can be gathered as text.

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "opvet/report.hpp"

namespace opvet {

/// Where a Report was made.
struct Origin {
  std::string title;      ///< Such as a test's id. Empty for a Report that stands alone.
  bool expected = false;  ///< The test did not fail on this Report, so its verdict does not count against the file.
};

struct Section {
  Verdict verdict;  ///< What it makes of the file.
  std::string text;
};

struct Format {
  std::string_view name;  ///< As in the option --NAME.
  std::string_view description;
  std::string_view signature;  ///< Stands near the start of every such file.
  std::string (*render)(const Report&, const Origin&);
  std::string (*join)(std::span<const Section>);  ///< Takes at least one.

  [[nodiscard]] Section section(const Report& report, const Origin& origin) const;
  [[nodiscard]] std::string document(const Report& report) const;
};

extern const Format junit_format;
extern const Format markdown_format;
extern const Format html_format;
inline constexpr std::array file_formats = {&junit_format, &markdown_format, &html_format};

[[nodiscard]] Verdict overall_verdict(std::span<const Section> sections);

/// "12 reports: 2 fail, 10 pass".
[[nodiscard]] std::string count_verdicts(std::span<const Section> sections);

/// "FAIL".
[[nodiscard]] std::string shouted(Verdict verdict);

/// The notes as people see them: a finding's with its replay, and a Report's with its machine.
[[nodiscard]] std::vector<Note> shown_notes(const Finding& finding);
[[nodiscard]] std::vector<Note> shown_notes(const Report& report);

/// Printable lines, each after a line break, with the labels in a column.
[[nodiscard]] std::string note_lines(const std::vector<Note>& notes, std::string_view indent);

/// One finding as the terminal shows it.
[[nodiscard]] std::string to_text(const Finding& finding, bool colour = false);

}  // namespace opvet
