#include "process/suite.hpp"

#include <gmock/gmock.h>

#include "scratch_folder.hpp"
#include "support/file.hpp"
#include "support/input_error.hpp"

namespace opvet::process {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

std::string sample(const std::string& framework) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "cpp/process" / ("sample_" + framework);
}

Texts story(const SuiteRun& run) {
  const Texts outcomes = {" passed", " skipped", " failed", " crashed", " timed out"};
  Texts lines;
  for (const Attempt& attempt : run.attempts)
    lines.push_back(attempt.test + outcomes[static_cast<int>(attempt.outcome)]);
  return lines;
}

TEST(Detection, LooksPastLaunchers) {
  const auto framework = [](const Texts& command) { return open_suite(command)->framework(); };
  EXPECT_EQ(framework({"nice", "-n", "1", sample("googletest")}), Framework::googletest);
  EXPECT_EQ(framework({"env", "A=b", sample("catch2")}), Framework::catch2);
  EXPECT_EQ(framework({"uv", "run", "python", "-m", "pytest", "-q"}), Framework::pytest);
  EXPECT_EQ(framework({"ctest", "-j2"}), Framework::ctest);
  EXPECT_EQ(framework({"sh", "-c", "pytest"}), Framework::plain);
  EXPECT_EQ(framework({"ls", "src/process/pytest"}), Framework::plain);
}

TEST(Plain, IsOneTestJudgedByStatus) {
  const auto suite = open_suite({"env", "CODE=0", "sh", "-c", "echo why; exit $CODE"});
  EXPECT_THAT(story(suite->run({})), ElementsAre(suite->name() + " passed"));
  const SuiteRun run = suite->run({.list_libraries = true, .environment = {{"CODE", "4"}}});
  EXPECT_THAT(story(run), ElementsAre(suite->name() + " failed"));
  EXPECT_EQ(run.attempts[0].message, "the process exited with status 4\nwhy");
  EXPECT_THAT(run.libraries, Contains(HasSubstr("libc.so")));
}

TEST(GoogleTest, ListsAndRuns) {
  const auto suite = open_suite({sample("googletest"), "--gtest_brief=1", "--gtest_color=yes"});
  const Listing listing = suite->list({});
  EXPECT_THAT(listing.tests, ElementsAre("Sample.Passes", "Sample.Fails", "Sample.Skips", "Sample.HasMishap",
                                         "Few/Sized.IsSmall/0", "Few/Sized.IsSmall/1"));
  EXPECT_THAT(listing.disabled, ElementsAre("Sample.DISABLED_Off"));
  const SuiteRun run = suite->run({});
  ASSERT_THAT(story(run),
              ElementsAre("Sample.Passes passed", "Sample.Fails failed", "Sample.Skips skipped",
                          "Sample.HasMishap passed", "Few/Sized.IsSmall/0 passed", "Few/Sized.IsSmall/1 failed"));
  EXPECT_THAT(run.attempts[1].message, HasSubstr("Which is: 2"));
  EXPECT_THAT(run.attempts[2].message, HasSubstr("not today"));
}

TEST(GoogleTest, RunsASelectionWithoutTouchingTheUsersReport) {
  const test::ScratchFolder folder;
  const auto suite = open_suite({sample("googletest"), "--gtest_output=xml:" + (folder / "report.xml").string()});
  EXPECT_THAT(story(suite->run({.tests = {"Sample.DISABLED_Off", "Sample.Fails"}, .twice = true})),
              ElementsAre("Sample.Fails failed", "Sample.DISABLED_Off passed", "Sample.Fails failed",
                          "Sample.DISABLED_Off passed"));
  EXPECT_THAT(suite->run({.tests = {"No.Such"}}).attempts, IsEmpty());
  EXPECT_THAT(story(suite->run({.tests = Texts(20000, "Sample.Passes")})), ElementsAre("Sample.Passes passed"));
  EXPECT_FALSE(exists(folder / "report.xml"));
}

TEST(Catch2, ListsAndRuns) {
  const std::string odd = R"(-odd, "name" [x] ~\)";
  EXPECT_THAT(open_suite({sample("catch2")})->list({}).tests, ElementsAre("passes", odd, "fails", "has mishap"));
  const auto suite = open_suite({sample("catch2"), "-r", "compact", "[quick]"});
  const SuiteRun run = suite->run({});
  ASSERT_THAT(story(run), ElementsAre("passes passed", "fails failed"));
  EXPECT_THAT(run.attempts[1].message, HasSubstr("1 + 1 == 3 with 2 == 3"));
  EXPECT_THAT(story(suite->run({.tests = {odd, "has mishap"}})), ElementsAre(odd + " passed", "has mishap passed"));
}

TEST(Seeds, KeepTheRelativeOrderOfAnySelection) {
  for (const char* framework : {"googletest", "catch2"}) {
    const auto suite = open_suite({sample(framework)});
    const Texts all = suite->list({}).tests;
    std::set<Texts> orders;
    for (std::uint64_t seed = 1; seed <= 8; ++seed) {
      Texts whole = story(suite->run({.tests = all, .shuffled = true, .seed = seed}));
      std::erase_if(whole, [&](const std::string& line) { return line.starts_with(all[0]); });
      EXPECT_EQ(story(suite->run({.tests = {all.begin() + 1, all.end()}, .shuffled = true, .seed = seed})), whole);
      orders.insert(whole);
    }
    EXPECT_GT(orders.size(), 1) << framework;
  }
}

TEST(Mishaps, AreFailuresOfTheRunningTest) {
  for (const auto& [framework, test] : {std::pair{"googletest", "Sample.HasMishap"}, {"catch2", "has mishap"}}) {
    const auto suite = open_suite({sample(framework)});
    const auto run = [&, test = test](const char* mishap, double timeout = 60) {
      return story(suite->run({.tests = {test}, .environment = {{"MISHAP", mishap}}, .timeout = timeout}));
    };
    const std::string name = test;
    EXPECT_THAT(run("crash"), ElementsAre(name + " crashed"));
    EXPECT_THAT(run("exit"), ElementsAre(name + " crashed"));
    EXPECT_THAT(run("at-exit"), ElementsAre(name + " passed", suite->name() + " failed"));
    Texts hung;  // On a busy machine, the time may run out before the test starts.
    for (const double timeout : {0.1, 1.0, 20.0}) {
      if (hung != Texts{name + " timed out"}) hung = run("hang", timeout);
    }
    EXPECT_THAT(hung, ElementsAre(name + " timed out"));
  }
}

TEST(CTest, ShowsWhatItsReportHides) {
  const test::ScratchFolder folder;
  write_file(folder / "CTestTestfile.cmake", R"cmake(
    add_test("odd (name)+" sh -c "test -e seen || { touch seen; echo first try; exit 1; }")
    add_test(absent no-such-program)
    add_test(skips sh -c "exit 7")
    set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 7)
    add_test(crashes sh -c "kill -SEGV $$"))cmake");
  const auto suite =
      open_suite({"ctest", "--test-dir", folder.path(), "-Q", "--repeat", "until-pass:2", "-E", "crashes"});
  const SuiteRun run = suite->run({});
  ASSERT_THAT(story(run),
              testing::IsSupersetOf({"odd (name)+ failed", "odd (name)+ passed", "absent failed", "skips skipped"}));
  EXPECT_EQ(run.attempts[0].message, "Failed\nfirst try");
  EXPECT_THAT(suite->list({}).tests, ElementsAre("odd (name)+", "absent", "skips"));
  EXPECT_THAT(story(suite->run({.tests = {"odd (name)+"}})), ElementsAre("odd (name)+ passed"));
  EXPECT_THAT(story(open_suite({"ctest", "--test-dir", folder.path()})->run({.tests = {"crashes"}})),
              ElementsAre("crashes crashed"));
}

TEST(Listing, FailsClearly) { EXPECT_THROW((void)open_suite({"false"}, Framework::googletest)->list({}), InputError); }

}  // namespace
}  // namespace opvet::process
