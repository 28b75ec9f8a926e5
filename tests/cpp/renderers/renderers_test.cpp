#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <pugixml.hpp>

#include "formats/junit.hpp"
#include "opvet/figure.hpp"
#include "report/document.hpp"
#include "scratch_folder.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

Report passing() { return {.verdict = Verdict::pass, .subject = "softmax", .summary = "120 cases agree"}; }

Report failing() {
  Report report{
      .verdict = Verdict::fail,
      .subject = "softmax",
      .summary = "1 of 2 outputs differs",
      .findings = {{.kind = "values",
                    .subject = "y",
                    .message = "2 of 17 elements differ",
                    .notes = {{"worst", "[16] 0 for 0.25\n[3] nan for 1"}, {"fails when", "n % 16 != 0"}},
                    .replay = "OPVET_CASE=3f9a1c ./test_softmax"},
                   {.kind = "weak", .subject = "z", .message = "zeros would pass", .verdict = Verdict::inconclusive}},
      .notes = {{"not covered", "empty inputs"}},
      .machine = "x86_64, 2 cores, avx2"};
  Figures& own = report.findings[0].figures;
  add_figure(own, {"Map", "", HeatMap{{"axis 1", 4, 2}, {"axis 0", 2}, {0, 0.5, NAN, INFINITY}}});
  add_figure(own, {"Errors", "Exact.", Histogram{"ULPs", {{"0", {15}}, {"1", {0, 2}}}}});
  add_figure(report.figures, {"Cases", "", Grid{"n", {"16", "17"}, {{"float32", "contiguous", {{3}, {0, 2, 1}}}}}});
  add_figure(report.figures, {"Timings", "",
                              Intervals{.rows = {{"gemm", "1 ms to 2 ms", Verdict::fail, 2, 1.5, 2.5, 1.02, {1, 0.9F}},
                                                 {"sum", "1 s to 1 s", Verdict::pass, 1, 0, INFINITY}}}});
  return report;
}

Report hostile() {
  const std::string text = "`a\n```\r\x1b[2J\0\"'\\|{{x}}</script><b>&lt;]]>@b\xC2\x9B\xEF\xBF\xBF\xFFé"s;
  Report report{
      Verdict::fail, text, text, {{text, text, text, Verdict::fail, {{text, text}}, {}, text}}, {{text, text}}};
  report.machine = text;
  add_figure(report.figures, {text, text, Intervals{.rows = {{text, text}}}});
  return report;
}

Report many(std::size_t count) {
  Report report{.verdict = Verdict::fail};
  for (std::size_t i = 0; i < count; ++i) {
    report.findings.push_back({"missing", "w" + std::to_string(i) + ".", std::string(i % 3 * 100, 'x')});
  }
  return report;
}

/// The style sheet and the script are the same in every page, and are tested in a browser.
std::string without_assets(std::string page) {
  for (const auto& [open, close] : {std::pair("<style>"s, "</style>"), {"<script type=\"module\">", "</script>"}}) {
    if (const std::size_t start = page.find(open); start != std::string::npos) {
      page.erase(start + open.size(), page.find(close, start) - start - open.size());
    }
  }
  return page;
}

/// With OPVET_APPROVE set, the approved file is rewritten instead: read the diff before committing it.
void expect_approved(const std::string& name, const std::string& rendered) {
  const std::string path = "tests/cpp/renderers/approved/" + name;
  if (std::getenv("OPVET_APPROVE") != nullptr) write_file(path, rendered);
  EXPECT_EQ(rendered, read_file(path, 1)) << path;
}

TEST(Files, MatchTheApprovedOnes) {
  const std::vector<std::pair<std::string, Report>> reports = {
      {"pass", passing()},
      {"fail", failing()},
      {"invalid", invalid_report("a.npy", "is truncated")},
      {"inconclusive", {.subject = "./tests", .summary = "no test ran"}},
      {"hostile", hostile()}};
  for (const auto& [name, report] : reports) {
    expect_approved(name + ".xml", to_junit(report));
    expect_approved(name + ".md", to_markdown(report));
    expect_approved(name + ".html", without_assets(to_html(report)));
  }
}

TEST(Files, OfSeveralReportsMatchTheApprovedOnes) {
  const Report brief{.verdict = Verdict::fail, .findings = {{"shape", "y", "it is [2], but [3] was expected"}}};
  for (const auto& [format, name] :
       {std::pair(&junit_format, "several.xml"), {&markdown_format, "several.md"}, {&html_format, "several.html"}}) {
    const std::vector sections = {format->section(passing(), {"test_a"}), format->section(brief, {"test_b", true}),
                                  format->section(brief, {"test_c"})};
    expect_approved(name, without_assets(format->join(sections)));
  }
}

TEST(Files, AreValidTextThatStartsWithTheSignature) {
  for (const Format* format : file_formats) {
    const std::string text = format->document(hostile());
    EXPECT_EQ(valid_utf8(text), text);
    EXPECT_EQ(text.find_first_of("\r\x1b\0"s), std::string::npos);
    EXPECT_LT(text.find(format->signature), 200);
  }
}

TEST(Junit, ShowsNoOtherVerdictAsAPass) {
  for (const Verdict verdict : {Verdict::pass, Verdict::fail, Verdict::invalid, Verdict::inconclusive}) {
    for (const auto& findings : {std::vector<Finding>(), {{.kind = "note", .verdict = Verdict::pass}}}) {
      pugi::xml_document document;
      ASSERT_TRUE(document.load_string(to_junit({.verdict = verdict, .findings = findings}).c_str()));
      const pugi::xml_node root = document.first_child();
      EXPECT_EQ(root.attribute("failures").as_int() + root.attribute("errors").as_int(), verdict != Verdict::pass);
      EXPECT_EQ(root.attribute("tests").as_ullong(), document.select_nodes("//testcase").size());
    }
  }
}

TEST(Junit, ReadsBackWithACaseForEachFinding) {
  const test::ScratchFolder folder;
  write_file(folder / "a.xml", to_junit({.verdict = Verdict::fail, .findings = {2, {"values", "y", "differs"}}}));
  const std::vector<JunitRun> runs = read_junit(folder / "a.xml");
  ASSERT_EQ(runs.size(), 1);
  ASSERT_EQ(runs[0].cases.size(), 2);
  EXPECT_NE(runs[0].cases[0].id, runs[0].cases[1].id);
}

TEST(Markdown, FitsAPullRequestCommentAndSaysWhatIsLeftOut) {
  constexpr std::size_t limit = 65'536;
  const std::string text = to_markdown(many(10'000));
  EXPECT_LT(text.size(), limit);
  EXPECT_THAT(text, HasSubstr("more findings"));

  Report huge = many(50);
  huge.subject = huge.summary = huge.machine = std::string(100'000, '`');
  for (Finding& finding : huge.findings) finding.subject = finding.kind = finding.message = huge.subject;
  EXPECT_LT(to_markdown(huge).size(), limit);

  std::vector<Section> sections(5'000, markdown_format.section(passing(), {"test_a"}));
  sections.push_back(markdown_format.section(failing(), {"test_last"}));
  const std::string joined = markdown_format.join(sections);
  EXPECT_LT(joined.size(), limit);
  EXPECT_THAT(joined, HasSubstr("test_last"));
}

TEST(Html, HoldsEveryFindingInOrder) {
  for (const std::size_t count : {100, 101, 200, 201, 350}) {
    const std::string page = to_html(many(count));
    std::size_t at = 0;
    for (std::size_t i = 0; i < count; ++i) at = page.find("<b>w" + std::to_string(i) + ".</b>", at);
    EXPECT_NE(at, std::string::npos) << count;
  }
}

}  // namespace
}  // namespace opvet
