// Users' text appears only inside code spans and fences. Elsewhere GitHub would make links, mentions and emoji of it,
// however it was escaped.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "opvet/figure.hpp"
#include "report/document.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

constexpr std::string_view signature = "<!-- opvet report -->";

/// GitHub refuses a comment of more than 65,536 characters.
constexpr std::size_t document_bytes = 60'000;
constexpr std::size_t findings_bytes = 30'000;
constexpr std::size_t block_bytes = 6'000;
constexpr std::size_t span_bytes = 500;
constexpr std::size_t table_rows = 20;

std::string cut(std::string text, std::size_t most) {
  if (text.size() <= most) return text;
  while ((text[most] & 0xC0) == 0x80) --most;
  return text.substr(0, most) + "...";
}

/// More backticks than the text has in a row.
std::string delimiter(std::string_view text, std::size_t least) {
  std::size_t run = 0;
  for (const char letter : text) {
    run = letter == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  return std::string(least, '`');
}

std::string span(std::string_view raw) {
  const std::string text = cut(printable(raw), span_bytes);
  if (text.empty()) return "";
  const bool padded = text.front() == '`' || text.back() == '`' || (text.front() == ' ' && text.back() == ' ');
  return fmt::format("{0}{1}{2}{1}{0}", delimiter(text, 1), padded ? " " : "", text);
}

/// A table splits its rows at bars before it looks for code spans.
std::string cell(std::string_view raw) { return fmt::format("{}", fmt::join(split(span(raw), '|'), "\\|")); }

/// `lines` is printable, with a line break before each line.
std::string fenced(std::string lines) {
  if (lines.empty()) return "";
  lines = cut(std::move(lines), block_bytes);
  return fmt::format("\n{0}text{1}\n{0}\n", delimiter(lines, 3), lines);
}

std::string_view mark(Verdict verdict) {
  constexpr std::array<std::string_view, 4> marks = {"✅", "❌", "⛔", "⚠️"};
  return marks.at(exit_code(verdict));
}

std::string words(std::initializer_list<std::string> parts) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() || part.empty() ? "" : " ") + part;
  return text;
}

std::string render_finding(const Finding& finding) {
  return fmt::format("\n{}\n{}",
                     words({fmt::format("**{}**", shouted(finding.verdict)), span(finding.subject),
                            finding.kind == name(finding.verdict) ? "" : "(" + span(finding.kind) + ")"}),
                     fenced("\n" + printable(finding.message) + note_lines(shown_notes(finding), "  ")));
}

std::string render_table(const Intervals& intervals) {
  const bool shares = intervals.scale == Intervals::Scale::share;
  const auto number = [&](double value) {
    return shares ? fmt::format("{:.3g}%", 100 * value) : fmt::format("{:.3f}", value);
  };
  std::string out =
      fmt::format("\n| | Name | Measured | {} | Interval |\n|---|---|---|--:|--:|\n", shares ? "Rate" : "Ratio");
  for (std::size_t i = 0; i < intervals.rows.size(); ++i) {
    if (i == table_rows) return out + fmt::format("\n... and {} more.\n", intervals.rows.size() - i);
    const Intervals::Row& row = intervals.rows[i];
    out += fmt::format("| {} | {} | {} | {} | {} to {} |\n", mark(row.verdict), cell(row.label), cell(row.text),
                       number(row.estimate), number(row.low), number(row.high));
  }
  return out;
}

std::string render(const Report& report, const Origin& origin) {
  const std::string verdict = shouted(report.verdict) + (origin.expected ? " (expected)" : "");
  std::string out =
      words({origin.title.empty() ? "##" : "###", std::string(mark(origin.expected ? Verdict::pass : report.verdict)),
             verdict, span(origin.title), span(report.subject)}) +
      "\n";
  if (!report.summary.empty()) out += "\n" + span(report.summary) + "\n";
  for (std::size_t i = 0; i < report.findings.size(); ++i) {
    if (out.size() > findings_bytes) {
      out +=
          fmt::format("\n... and {} more findings; the JSON and HTML reports have all.\n", report.findings.size() - i);
      break;
    }
    out += render_finding(report.findings[i]);
  }
  for (const auto& figure : report.figures) {
    if (const auto* intervals = std::get_if<Intervals>(&figure->data)) {
      const std::string table = render_table(*intervals);
      if (out.size() + table.size() + 2 * block_bytes < document_bytes) out += table;
    }
  }
  return out + fenced(note_lines(shown_notes(report), ""));
}

std::string join(std::span<const Section> sections) {
  if (sections.size() == 1) return fmt::format("{}\n{}", signature, sections[0].text);
  const Verdict verdict = overall_verdict(sections);
  std::string out =
      fmt::format("{}\n## {} {}\n\n{}\n", signature, mark(verdict), shouted(verdict), count_verdicts(sections));
  std::size_t left_out = 0;
  const auto add_all = [&](bool passes) {
    for (const Section& section : sections) {
      if ((section.verdict == Verdict::pass) != passes) continue;
      const bool fits = out.size() + section.text.size() < document_bytes;
      if (fits) out += "\n" + section.text;
      left_out += fits ? 0 : 1;
    }
  };
  add_all(false);
  if (std::ranges::count(sections, Verdict::pass, &Section::verdict) > 0) {
    out += "\n<details><summary>Passes</summary>\n";
    add_all(true);
    out += "\n</details>\n";
  }
  if (left_out > 0) out += fmt::format("\n... and {} more; the HTML report has all.\n", left_out);
  return out;
}

}  // namespace

const Format markdown_format = {"markdown", "Markdown, for a pull request or a CI summary", signature, render, join};

}  // namespace opvet
