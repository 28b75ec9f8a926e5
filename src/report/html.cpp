// The words of a page are plain HTML, which needs no script. The script draws the figures and filters.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <kainjow/mustache.hpp>
#include <map>

#include "opvet/figure.hpp"
#include "report/document.hpp"
#include "report/figure_json.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

using Data = kainjow::mustache::data;

/// Findings and Reports come in batches. All but the first are closed, and cost the browser no layout.
constexpr std::size_t batch_size = 100;
constexpr std::size_t opened_findings = 5;
constexpr std::size_t findings_with_figures = 200;

std::string page_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files = {
#include "page_files.inc"
  };
  return std::string(files.at(name));
}

/// A Mustache file of page/. Every field is escaped unless the file says otherwise.
class Template {
 public:
  explicit Template(std::string_view name) : parsed_(page_file(name)) {}

  std::string operator()(const Data& data) { return parsed_.render(data); }

 private:
  kainjow::mustache::mustache parsed_;
};

/// Sets a field that the template shows only if it has text.
void set_text(Data& data, const std::string& key, std::string_view text) {
  data.set(key, text.empty() ? Data(false) : Data(printable(text)));
}

std::string render_notes(const std::vector<Note>& notes) {
  thread_local Template render("notes.html");
  if (notes.empty()) return "";
  Data rows(Data::type::list);
  for (const Note& note : notes) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(note.text, '\n')) lines.push_back(printable(line));
    Data row("label", printable(note.label));
    row.set("text", fmt::format("{}", fmt::join(lines, "\n")));
    rows.push_back(row);
  }
  return render({"notes", rows});
}

std::string render_figures(const Figures& figures) {
  thread_local Template render("figure.html");
  std::string out;
  for (const auto& figure : figures) {
    Data data("json", to_json(*figure));
    set_text(data, "title", figure->title);
    set_text(data, "caption", figure->caption);
    out += render(data);
  }
  return out;
}

std::string render_finding(const Finding& finding, std::size_t position) {
  thread_local Template render("finding.html");
  Data data("verdict", std::string(name(finding.verdict)));
  set_text(data, "kind", finding.kind == name(finding.verdict) ? "" : finding.kind);
  set_text(data, "subject", finding.subject);
  set_text(data, "message", finding.message);
  data.set("open", position < opened_findings);
  data.set("notes", render_notes(shown_notes(finding)));
  data.set("figures", position < findings_with_figures ? render_figures(finding.figures) : "");
  data.set("undrawn", position >= findings_with_figures && !finding.figures.empty());
  return render(data);
}

/// Joins `item(0)` to `item(count - 1)`.
std::string in_batches(std::size_t count, const char* noun, const std::function<std::string(std::size_t)>& item) {
  thread_local Template render("batch.html");
  const auto batch_from = [&](std::size_t first) {
    std::string items;
    for (std::size_t i = first; i < std::min(first + batch_size, count); ++i) items += item(i);
    return items;
  };
  const auto closed = [&](std::size_t first, std::size_t end, const std::string& items) {
    Data data("items", items);
    data.set("range", fmt::format("{} {} to {}", noun, first + 1, end));
    return render(data);
  };
  std::string rest;
  for (std::size_t first = batch_size; first < count; first += batch_size) {
    rest += closed(first, std::min(first + batch_size, count), batch_from(first));
  }
  return batch_from(0) + (count > 2 * batch_size ? closed(batch_size, count, rest) : rest);
}

std::string render(const Report& report, const Origin& origin) {
  thread_local Template render("report.html");
  Data data("verdict", std::string(name(report.verdict)));
  set_text(data, "title", origin.title);
  set_text(data, "subject", report.subject);
  set_text(data, "summary", report.summary);
  data.set("expected", origin.expected);
  data.set("counts_as", std::string(name(origin.expected ? Verdict::pass : report.verdict)));
  data.set("open", origin.title.empty() || !(origin.expected || report.passed()));
  data.set("notes", render_notes(shown_notes(report)));
  data.set("figures", render_figures(report.figures));
  data.set("figures_first", report.findings.size() > opened_findings);
  data.set("findings", in_batches(report.findings.size(), "Findings",
                                  [&](std::size_t i) { return render_finding(report.findings[i], i); }));
  return render(data);
}

std::string join(std::span<const Section> sections) {
  std::vector<const Section*> ordered;
  ordered.reserve(sections.size());
  for (const Section& section : sections) ordered.push_back(&section);
  std::stable_partition(ordered.begin(), ordered.end(),
                        [](const Section* section) { return section->verdict != Verdict::pass; });

  const Verdict verdict = overall_verdict(sections);
  Data data("verdict", std::string(name(verdict)));
  set_text(data, "counts", sections.size() > 1 ? count_verdicts(sections) : "");
  data.set("reports", in_batches(ordered.size(), "Reports", [&](std::size_t i) { return ordered[i]->text; }));
  data.set("style", page_file("page.css"));
  data.set("script", page_file("figures.js") + page_file("page.js"));
  return Template("page.html")(data);
}

}  // namespace

const Format html_format = {"html", "one HTML file, with pictures", "<title>opvet", render, join};

}  // namespace opvet
