#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "opvet/report.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

/// More findings than this would scroll the first, and most important, out of sight.
constexpr std::size_t shown_findings = 50;

std::string headline(Verdict verdict, std::string_view subject, std::string_view message, bool colour) {
  constexpr std::array<int, 4> colours = {32, 31, 35, 33};
  std::string word(name(verdict));
  std::ranges::transform(word, word.begin(), [](char letter) { return static_cast<char>(letter - 'a' + 'A'); });
  if (colour) word = fmt::format("\x1b[1;{}m{}\x1b[0m", colours.at(exit_code(verdict)), word);
  if (!subject.empty()) word += " " + printable(subject) + (message.empty() ? "" : ":");
  if (!message.empty()) word += " " + printable(message);
  return word;
}

void append_notes(std::string& out, const std::vector<Note>& notes) {
  std::size_t width = 0;
  for (const Note& note : notes) width = std::max(width, printable(note.label).size());
  for (const Note& note : notes) {
    std::string label = printable(note.label);
    for (const std::string_view line : split(note.text, '\n')) {
      out += fmt::format("\n  {:{}}  {}", label, std::max<std::size_t>(width, 1), printable(line));
      label.clear();
    }
  }
}

}  // namespace

std::string to_text(const Report& report, bool colour) {
  std::string out;
  for (std::size_t i = 0; i < std::min(report.findings.size(), shown_findings); ++i) {
    const Finding& finding = report.findings[i];
    if (i > 0) out += '\n';
    out += headline(finding.verdict, finding.subject, finding.message, colour);
    if (finding.kind != name(finding.verdict)) out += fmt::format(" [{}]", printable(finding.kind));
    std::vector<Note> notes = finding.notes;
    if (!finding.replay.empty()) notes.push_back({"replay", finding.replay});
    append_notes(out, notes);
  }
  if (report.findings.size() > shown_findings) {
    out += fmt::format("\n... and {} more findings; the JSON report has all", report.findings.size() - shown_findings);
  }
  if (!report.summary.empty() || report.findings.empty()) {
    if (!out.empty()) out += '\n';
    out += headline(report.verdict, report.subject, report.summary, colour);
  }
  std::vector<Note> notes = report.notes;
  if (!report.machine.empty() && report.verdict != Verdict::invalid) notes.push_back({"machine", report.machine});
  append_notes(out, notes);
  return out;
}

std::ostream& operator<<(std::ostream& out, const Report& report) { return out << to_text(report); }
std::ostream& operator<<(std::ostream& out, Verdict verdict) { return out << name(verdict); }

}  // namespace opvet
