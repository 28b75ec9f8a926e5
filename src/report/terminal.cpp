#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "report/document.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

/// More findings than this would scroll the first, and most important, out of sight.
constexpr std::size_t shown_findings = 50;

std::string headline(Verdict verdict, std::string_view subject, std::string_view message, bool colour) {
  constexpr std::array<int, 4> colours = {32, 31, 35, 33};
  std::string word = shouted(verdict);
  if (colour) word = fmt::format("\x1b[1;{}m{}\x1b[0m", colours.at(exit_code(verdict)), word);
  if (!subject.empty()) word += " " + printable(subject) + (message.empty() ? "" : ":");
  if (!message.empty()) word += " " + printable(message);
  return word;
}

}  // namespace

std::string to_text(const Finding& finding, bool colour) {
  std::string out = headline(finding.verdict, finding.subject, finding.message, colour);
  if (finding.kind != name(finding.verdict)) out += fmt::format(" [{}]", printable(finding.kind));
  return out + note_lines(shown_notes(finding), "  ");
}

std::string to_text(const Report& report, bool colour) {
  std::string out;
  for (std::size_t i = 0; i < std::min(report.findings.size(), shown_findings); ++i) {
    if (i > 0) out += '\n';
    out += to_text(report.findings[i], colour);
  }
  if (report.findings.size() > shown_findings) {
    out += fmt::format("\n... and {} more findings; the JSON and HTML reports have all",
                       report.findings.size() - shown_findings);
  }
  if (!report.summary.empty() || report.findings.empty()) {
    if (!out.empty()) out += '\n';
    out += headline(report.verdict, report.subject, report.summary, colour);
  }
  return out + note_lines(shown_notes(report), "  ");
}

std::ostream& operator<<(std::ostream& out, const Report& report) { return out << to_text(report); }
std::ostream& operator<<(std::ostream& out, Verdict verdict) { return out << name(verdict); }

}  // namespace opvet
