#include "opvet/report.hpp"

#include <gmock/gmock.h>
#include <rapidjson/reader.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "support/file.hpp"

namespace opvet {
namespace {

using testing::HasSubstr;
using testing::Not;
using namespace std::string_literals;

constexpr std::array rising = {Verdict::pass, Verdict::inconclusive, Verdict::fail, Verdict::invalid};

Report settled(std::vector<Finding> findings) {
  Report report{.findings = std::move(findings)};
  report.settle();
  return report;
}

TEST(Verdict, HasItsNameAndExitCode) {
  std::string listed;
  for (const Verdict verdict : rising) listed += std::string(name(verdict)) + std::to_string(exit_code(verdict));
  EXPECT_EQ(listed, "pass0inconclusive3fail1invalid2");
}

TEST(Verdict, TheHigherRankWinsInEitherOrder) {
  for (std::size_t a = 0; a < rising.size(); ++a) {
    for (std::size_t b = 0; b < rising.size(); ++b) {
      EXPECT_EQ(worse(rising[a], rising[b]), rising[std::max(a, b)]);
      EXPECT_EQ(settled({{.verdict = rising[a]}, {.verdict = rising[b]}}).verdict, rising[std::max(a, b)]);
    }
  }
}

TEST(Report, IsNoPassUntilSettled) {
  EXPECT_EQ(Report().verdict, Verdict::inconclusive);
  EXPECT_TRUE(settled({}).passed());
  EXPECT_EQ(settled({Finding()}).verdict, Verdict::fail);
}

TEST(Report, FindsTheFirstOfAKindAndItsDetails) {
  const Report report = settled({{.kind = "shape"}, {.kind = "values", .details = {{"mismatches", 3}}}, {"values"}});
  EXPECT_EQ(report.find("dtype"), nullptr);
  ASSERT_EQ(report.find("values"), &report.findings[1]);
  EXPECT_EQ(report.findings[1]["mismatches"].number(), 3);
  EXPECT_TRUE(report.findings[1]["pattern"].is_null());
}

Report passing() { return {.verdict = Verdict::pass, .subject = "softmax", .summary = "120 cases agree"}; }

Report failing() {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Report report = settled({{.kind = "values",
                            .subject = "y",
                            .message = "2 of 17 elements differ",
                            .notes = {{"worst", "[16] 0 for 0.25\n[3] nan for 1"}, {"fails when", "n % 16 != 0"}},
                            .details = {{"mismatches", 2},
                                        {"pattern", std::optional<std::string>()},
                                        {"errors", std::vector{0.1, std::nan(""), infinity, -infinity}},
                                        {"limits", Value::List{INT64_MIN, UINT64_MAX}},
                                        {"case", Details{{"n", 17}, {"contiguous", true}}}},
                            .replay = "OPVET_CASE=3f9a1c ./test_softmax"},
                           {.kind = "weak", .subject = "z", .message = "zeros would pass", .verdict = rising[1]}});
  report.subject = "softmax";
  report.summary = "1 of 2 outputs differs";
  report.notes = {{"not covered", "empty inputs"}};
  report.details = {{"runs", 40}};
  report.machine = "x86_64, 2 cores, avx2";
  return report;
}

Report hostile() {
  const std::string text = "a\nPASS b\r\x1b[2J\0\"\\{}%s<&>\xC2\x9B\xFF\xE2\x82é"s;
  Report report = settled({{text, text, text, Verdict::fail, {{"note", text}}, {{text, text}}, text}});
  report.subject = report.summary = report.machine = text;
  return report;
}

/// With OPVET_APPROVE set, the approved file is rewritten instead: read the diff before committing it.
void expect_approved(const std::string& name, const std::string& rendered) {
  const std::string path = "tests/cpp/report/approved/" + name;
  if (std::getenv("OPVET_APPROVE") != nullptr) write_file(path, rendered + "\n");
  EXPECT_EQ(rendered + "\n", read_file(path, 1)) << path;
}

TEST(Renderers, MatchTheApprovedFiles) {
  const std::vector<std::pair<std::string, Report>> reports = {{"pass", passing()},
                                                               {"fail", failing()},
                                                               {"invalid", invalid_report("a.npy", "is truncated")},
                                                               {"hostile", hostile()}};
  for (const auto& [name, report] : reports) {
    expect_approved(name + ".txt", to_text(report));
    expect_approved(name + ".json", to_json(report));
  }
}

TEST(Terminal, ANameCanNeitherSteerItNorForgeALine) {
  Report report = hostile();
  report.notes = {{report.subject, "under a hostile label"}};
  const std::string text = to_text(report);
  EXPECT_EQ(text.find_first_of("\r\x1b\0\xFF"s), std::string::npos);
  EXPECT_THAT(text, Not(HasSubstr("\nPASS")));
}

TEST(Terminal, ColoursTheVerdictAlone) {
  EXPECT_EQ(to_text(passing(), true), "\x1b[1;32mPASS\x1b[0m softmax: 120 cases agree");
}

TEST(Terminal, SaysHowManyFindingsItLeavesOut) {
  const Report report = settled(std::vector<Finding>(53, {.kind = "missing", .subject = "w"}));
  EXPECT_THAT(to_text(report), HasSubstr("and 3 more findings"));
}

TEST(Json, IsStrictWhateverTheReportHolds) {
  for (const Report& report : {failing(), hostile()}) {
    const std::string text = to_json(report);
    rapidjson::StringStream stream(text.c_str());
    rapidjson::BaseReaderHandler<> any;
    EXPECT_FALSE(rapidjson::Reader().Parse<rapidjson::kParseValidateEncodingFlag>(stream, any).IsError()) << text;
  }
}

}  // namespace
}  // namespace opvet
