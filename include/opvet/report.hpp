#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "opvet/value.hpp"

namespace opvet {

/// Each value is the verdict's exit code.
enum class Verdict { pass = 0, fail = 1, invalid = 2, inconclusive = 3 };

[[nodiscard]] std::string_view name(Verdict verdict);
[[nodiscard]] constexpr int exit_code(Verdict verdict) { return static_cast<int>(verdict); }

/// Invalid outranks fail, which outranks inconclusive, which outranks pass.
[[nodiscard]] Verdict worse(Verdict a, Verdict b);

/// One labelled row of text for people. The text may have several lines.
struct Note {
  std::string label;
  std::string text;
};

struct Figure;  // In opvet/figure.hpp.

/// The copies of a Report share its pictures.
using Figures = std::vector<std::shared_ptr<const Figure>>;

struct Finding {
  std::string kind;
  std::string subject;  ///< The tensor, case, test or benchmark.
  std::string message;
  Verdict verdict = Verdict::fail;  ///< What this finding makes of its Report.
  std::vector<Note> notes;
  Details details;     ///< For programs: top-level keys in JSON, attributes in Python.
  std::string replay;  ///< How to reproduce it; empty where that is not known.
  Figures figures;

  /// The detail under `key`, or a null value.
  [[nodiscard]] const Value& operator[](std::string_view key) const { return lookup(details, key); }
};

/// The outcome of every judgement. It is inconclusive until a judge settles it.
struct [[nodiscard]] Report {
  Verdict verdict = Verdict::inconclusive;
  std::string subject;  ///< What was judged.
  std::string summary;  ///< One line about the whole; may be empty when the findings say it all.
  std::vector<Finding> findings;
  std::vector<Note> notes;
  Details details;
  std::string machine;  ///< One line about this machine, unless the verdict is pass.
  Figures figures;

  [[nodiscard]] bool passed() const { return verdict == Verdict::pass; }
  [[nodiscard]] const Value& operator[](std::string_view key) const { return lookup(details, key); }

  /// The first finding of this kind, or null.
  [[nodiscard]] const Finding* find(std::string_view kind) const;

  /// Sets the verdict to the worst of the findings'. With none it is pass, so a judge that lacks evidence must first
  /// add a finding that says so.
  void settle();
};

/// The Report for wrong usage or unusable input.
Report invalid_report(std::string subject, std::string message);

[[nodiscard]] std::string to_text(const Report& report, bool colour = false);

/// Strict JSON: NaN and the infinities become the strings "nan", "inf" and "-inf".
[[nodiscard]] std::string to_json(const Report& report);

/// JUnit XML with a test case for each finding. Any verdict but pass gives a failure or an error.
[[nodiscard]] std::string to_junit(const Report& report);

/// GitHub's Markdown, short enough for a comment on a pull request.
[[nodiscard]] std::string to_markdown(const Report& report);

/// One page that needs no other file and no network, with the figures drawn.
[[nodiscard]] std::string to_html(const Report& report);

std::ostream& operator<<(std::ostream& out, const Report& report);
std::ostream& operator<<(std::ostream& out, Verdict verdict);

}  // namespace opvet
