#include "report/document.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/text.hpp"

namespace opvet {

Section Format::section(const Report& report, const Origin& origin) const {
  return {origin.expected ? Verdict::pass : report.verdict, render(report, origin)};
}

std::string Format::document(const Report& report) const { return join(std::array{section(report, {})}); }

std::string to_junit(const Report& report) { return junit_format.document(report); }
std::string to_markdown(const Report& report) { return markdown_format.document(report); }
std::string to_html(const Report& report) { return html_format.document(report); }

Verdict overall_verdict(std::span<const Section> sections) {
  Verdict verdict = Verdict::pass;
  for (const Section& section : sections) verdict = worse(verdict, section.verdict);
  return verdict;
}

std::string count_verdicts(std::span<const Section> sections) {
  std::vector<std::string> counts;
  for (const Verdict verdict : {Verdict::invalid, Verdict::fail, Verdict::inconclusive, Verdict::pass}) {
    if (const auto count = std::ranges::count(sections, verdict, &Section::verdict)) {
      counts.push_back(fmt::format("{} {}", count, name(verdict)));
    }
  }
  return fmt::format("{}: {}", count_of(std::ssize(sections), "report"), fmt::join(counts, ", "));
}

std::string shouted(Verdict verdict) {
  std::string word(name(verdict));
  std::ranges::transform(word, word.begin(), [](char letter) { return static_cast<char>(letter - 'a' + 'A'); });
  return word;
}

std::vector<Note> shown_notes(const Finding& finding) {
  std::vector<Note> notes = finding.notes;
  if (!finding.replay.empty()) notes.push_back({"replay", finding.replay});
  return notes;
}

std::vector<Note> shown_notes(const Report& report) {
  std::vector<Note> notes = report.notes;
  if (!report.machine.empty() && report.verdict != Verdict::invalid) notes.push_back({"machine", report.machine});
  return notes;
}

std::string note_lines(const std::vector<Note>& notes, std::string_view indent) {
  std::size_t width = 1;
  for (const Note& note : notes) width = std::max(width, printable(note.label).size());
  std::string out;
  for (const Note& note : notes) {
    std::string label = printable(note.label);
    for (const std::string_view line : split(note.text, '\n')) {
      out += fmt::format("\n{}{:{}}  {}", indent, label, width, printable(line));
      label.clear();
    }
  }
  return out;
}

}  // namespace opvet
