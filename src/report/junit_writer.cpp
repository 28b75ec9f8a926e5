#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "report/document.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

/// XML forbids U+FFFE and U+FFFF, which are valid UTF-8 and no control characters. They become U+FFFD.
std::string allowed_in_xml(std::string text) {
  for (std::size_t at = text.find("\xEF\xBF"); at != std::string::npos; at = text.find("\xEF\xBF", at + 3)) {
    if (text[at + 2] == '\xBE' || text[at + 2] == '\xBF') text[at + 2] = '\xBD';
  }
  return text;
}

void set(pugi::xml_node node, const char* attribute, std::string_view value) {
  node.append_attribute(attribute) = allowed_in_xml(printable(value)).c_str();
}

class Suite {
 public:
  explicit Suite(std::string title) : title_(std::move(title)), node_(document_.append_child("testsuite")) {
    set(node_, "name", title_);
  }

  /// `text` is printable but for its line breaks.
  void add_case(const std::string& name, Verdict verdict, std::string_view kind, std::string_view message,
                const std::string& text) {
    pugi::xml_node test = node_.append_child("testcase");
    set(test, "classname", title_);
    // CI servers merge cases of one name.
    const int count = ++names_[name];
    set(test, "name", count == 1 ? name : fmt::format("{} ({})", name, count));
    ++tests_;
    // Inconclusive is an error and no skip, since CI takes a skip for a pass.
    const bool fails = verdict == Verdict::fail;
    pugi::xml_node outcome = test.append_child(verdict == Verdict::pass ? "system-out" : fails ? "failure" : "error");
    if (verdict != Verdict::pass) {
      ++(fails ? failures_ : errors_);
      set(outcome, "type", kind);
      set(outcome, "message", message);
    }
    outcome.text() = allowed_in_xml(text).c_str();
  }

  void set_property(const char* name, std::string_view value) {
    pugi::xml_node list = node_.child("properties");
    pugi::xml_node property = (list ? list : node_.prepend_child("properties")).append_child("property");
    set(property, "name", name);
    set(property, "value", value);
  }

  std::string finish() && {
    node_.append_attribute("tests") = tests_;
    node_.append_attribute("failures") = failures_;
    node_.append_attribute("errors") = errors_;
    std::ostringstream out;
    node_.print(out, "  ", pugi::format_indent, pugi::encoding_utf8, 1);
    return std::move(out).str();
  }

 private:
  std::string title_;
  pugi::xml_document document_;
  pugi::xml_node node_;
  std::map<std::string, int> names_;
  int tests_ = 0;
  int failures_ = 0;
  int errors_ = 0;
};

std::string render(const Report& report, const Origin& origin) {
  const std::string subject = report.subject.empty() ? "opvet" : report.subject;
  Suite suite(origin.title.empty() ? subject : origin.title);
  suite.set_property("verdict", name(report.verdict));
  if (!report.summary.empty()) suite.set_property("summary", report.summary);
  for (const Note& note : shown_notes(report)) suite.set_property(printable(note.label).c_str(), note.text);

  const std::span findings = origin.expected ? std::span<const Finding>() : report.findings;
  for (const Finding& finding : findings) {
    suite.add_case(fmt::format("{} [{}]", finding.subject.empty() ? subject : finding.subject, finding.kind),
                   finding.verdict, finding.kind, finding.message, to_text(finding));
  }
  // The Report's own verdict needs a case unless a finding has shown it.
  const Verdict verdict = origin.expected ? Verdict::pass : report.verdict;
  if (std::ranges::count(findings, verdict, &Finding::verdict) == 0) {
    suite.add_case(subject, verdict, name(verdict), report.summary, to_text(report));
  }
  return std::move(suite).finish();
}

std::string join(std::span<const Section> sections) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  root.append_attribute("name") = "opvet";
  for (const Section& section : sections) root.append_buffer(section.text.data(), section.text.size());
  for (const char* count : {"tests", "failures", "errors"}) {
    long long total = 0;
    for (const pugi::xml_node suite : root) total += suite.attribute(count).as_llong();
    root.append_attribute(count) = total;
  }
  std::ostringstream out;
  document.save(out, "  ");
  return std::move(out).str();
}

}  // namespace

const Format junit_format = {"junit", "JUnit XML", R"(<testsuites name="opvet")", render, join};

}  // namespace opvet
