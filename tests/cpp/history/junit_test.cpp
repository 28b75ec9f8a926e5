#include "formats/junit.hpp"

#include <gmock/gmock.h>

#include <array>

#include "support/input_error.hpp"

namespace opvet {
namespace {

using Words = std::vector<std::string>;

Words tries(const std::string& xml) {
  constexpr std::array<const char*, 3> results = {" pass", " fail", " skip"};
  Words found;
  for (const JunitRun& run : parse_junit(xml, "report.xml")) {
    for (const JunitCase& test : run.cases) found.push_back(test.id + results.at(static_cast<int>(test.result)));
  }
  return found;
}

std::string pytest(int tests, const std::string& body) {
  return "<testsuite name='pytest' tests='" + std::to_string(tests) + "'>" + body + "</testsuite>";
}

TEST(Junit, TellsPytestRetriesFromRepeats) {
  const std::string twice = "<testcase classname='m' name='t'/><testcase classname='m' name='t'/>";
  EXPECT_EQ(tries(pytest(1, twice)), (Words{"m.py::t fail", "m.py::t pass"}));
  EXPECT_EQ(tries(pytest(2, twice)), (Words{"m.py::t pass", "m.py::t pass"}));
}

TEST(Junit, RebuildsPytestIds) {
  const std::string test = "<testcase classname='a.b.Mod.TestX' name='t[x.y]'/>";
  EXPECT_EQ(tries(pytest(1, test)), Words{"a/b.py::Mod::TestX::t[x.y] pass"});
  EXPECT_EQ(tries(pytest(1, "<properties><property name='opvet_files' value='a.b/Mod.py'/></properties>" + test)),
            Words{"a.b/Mod.py::TestX::t[x.y] pass"});
  EXPECT_EQ(tries(pytest(1, "<testcase classname='m.TestX' file='base.py' name='t'/>")), Words{"m.py::TestX::t pass"});
}

TEST(Junit, ATeardownErrorIsNoSecondTry) {
  EXPECT_EQ(tries(pytest(2,
                         "<testcase classname='m' name='t'><failure/></testcase>"
                         "<testcase classname='m' name='t'><error message='failed on teardown'/></testcase>")),
            Words{"m.py::t fail"});
}

TEST(Junit, ReadsTriesInsideAnElementAndNestedSuites) {
  EXPECT_EQ(tries("<testsuites><testsuite><testsuite>"
                  "<testcase classname='C' name='a'><flakyError/></testcase>"
                  "<testcase classname='C' name='b'><failure/><rerunFailure/></testcase>"
                  "</testsuite></testsuite></testsuites>"),
            (Words{"C.a fail", "C.a pass", "C.b fail", "C.b fail"}));
}

TEST(Junit, AProgramThatCtestCannotFindHasFailed) {
  EXPECT_EQ(tries("<testsuite><testcase name='a' classname='a' status='notrun'>"
                  "<skipped message='Unable to find executable'/></testcase>"
                  "<testcase name='b' classname='b' status='disabled'/></testsuite>"),
            (Words{"a fail", "b skip"}));
}

TEST(Junit, FoldsCatch2Sections) {
  EXPECT_EQ(tries("<testsuite hostname='tbd'><testcase classname='x.global' name='a'/>"
                  "<testcase classname='x.global' name='a/tail'><failure/></testcase></testsuite>"),
            Words{"a fail"});
}

TEST(Junit, KeepsTheSeedAndTheTime) {
  const JunitRun run = parse_junit(
                           "<testsuites name='AllTests' random_seed='42' timestamp='1970-01-02T01:00:00.250+01:00'>"
                           "<testsuite><testcase classname='S' name='t'/></testsuite></testsuites>",
                           "report.xml")
                           .at(0);
  EXPECT_EQ(run.dialect, JunitRun::Dialect::gtest);
  EXPECT_EQ(run.seed, 42);
  EXPECT_EQ(run.time, 86'400'250);
}

TEST(Junit, RefusesWhatItCannotRead) {
  for (const char* xml : {"", "<testsuite><testcase name='a'/>", "<html/>", "<testsuite><testcase/></testsuite>"}) {
    EXPECT_THAT([&] { tries(xml); }, testing::ThrowsMessage<InputError>(testing::StartsWith("report.xml: "))) << xml;
  }
}

}  // namespace
}  // namespace opvet
