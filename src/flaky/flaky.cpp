#include "flaky/flaky.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "flaky/code_stamp.hpp"
#include "flaky/journal.hpp"
#include "flaky/reported_run.hpp"
#include "flaky/search.hpp"
#include "machine/fingerprint.hpp"
#include "process/interrupt.hpp"
#include "support/cache_folder.hpp"
#include "support/file.hpp"
#include "support/input_error.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace opvet::flaky {
namespace {

constexpr std::int64_t enough_within_budget = 1000;

Test require_test(const SuiteRunner& runner, const std::string& id) {
  if (const std::optional<Test> test = runner.find(id)) return *test;
  const std::vector<std::string>& tests = runner.traits().tests;
  const std::string name = lower(id.substr(id.find_last_of(":.") + 1));
  const auto near =
      std::ranges::find_if(tests, [&](const std::string& test) { return lower(test).find(name) != test.npos; });
  throw InputError(id,
                   fmt::format("is not among the command's {}; {}", count_of(std::ssize(tests), "test"),
                               near != tests.end() ? "did you mean " + *near + "?" : "an id looks like " + tests[0]));
}

/// Says how the report's machine differs from this one.
void compare_machines(const std::optional<Machine>& theirs, Report& report) {
  if (!theirs) {
    report.notes.push_back(
        {"differences", "not known: the report holds no fingerprint; opvet's plugin or listener adds one"});
    return;
  }
  std::vector<std::string> rows;
  Value::List list;
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  for (const auto& [name, there, here] : differences(*theirs, this_machine())) {
    rows.push_back(fmt::format("{}: {} there, {} here", name, shown(there), shown(here)));
    list.emplace_back(Details{{"name", name}, {"there", there}, {"here", here}});
  }
  report.notes.push_back(
      {"differences", rows.empty() ? "none from the report's machine" : fmt::format("{}", fmt::join(rows, "\n"))});
  report.details.push_back({"differences", list});
}

void follow_report(const ReportedRun& reported, const std::string& source, SuiteRunner& runner, Question& question) {
  if (reported.conditions.tests.empty()) throw InputError(source, "names none of the command's tests");
  if (question.victims.empty()) {
    if (reported.failed.empty() && !reported.unknown_failures.empty()) {
      throw InputError(source,
                       fmt::format("its failed test {} is not among the command's", reported.unknown_failures[0]));
    }
    question.victims = reported.failed;
  }
  question.known_to_fail = !question.victims.empty() && std::ranges::count(reported.failed, question.victims[0]) > 0;
  question.clue = reported.conditions;
  if (reported.machine) runner.imitate(*reported.machine, *question.clue);
}

/// The command's own seed is the likeliest to be the one under which its user saw a failure.
std::optional<Conditions> conditions_of_command(const process::Listing& listing) {
  if (listing.seed.value_or(0) == 0 || listing.tests.empty()) return {};
  Conditions conditions{
      .tests = std::vector<Test>(listing.tests.size()), .shuffled = listing.shuffled, .seed = listing.seed};
  std::iota(conditions.tests.begin(), conditions.tests.end(), 0);
  return conditions;
}

std::filesystem::path journal_path(const Options& options, const Traits& traits) {
  const std::string search = fmt::format("{} {} {} {} {} {}", std::filesystem::current_path().string(), options.command,
                                         options.test.value_or(""), options.from.value_or("").string(),
                                         options.timeout.value_or(0), traits.tests);
  return cache_folder() / fmt::format("flaky-{:016x}.xml", std::hash<std::string>()(search));
}

Report search_resumably(SuiteRunner& runner, Question question, const Options& options) {
  Journal journal(runner, std::random_device()());
  const std::filesystem::path path = journal_path(options, runner.traits());
  std::error_code unused;
  const bool resumes = !options.restart && exists(path, unused);
  const std::size_t resumed = resumes ? journal.load(read_file(path, 1024), code_stamp(options.command, "."), path) : 0;
  Progress progress;
  question.seed = journal.seed();
  question.progress = [&](std::string_view text) { progress.show(text); };
  Report report = investigate(journal, question);

  report.details.push_back({"resumed_runs", resumed});
  if (resumes) {
    report.notes.push_back({"resumed", resumed > 0 ? "after " + count_of(static_cast<std::int64_t>(resumed), "run")
                                                   : "no: the code has changed since"});
  }
  if (!process::interrupted()) {
    remove(path, unused);
    return report;
  }
  try {
    write_file(path, journal.save(code_stamp(options.command, ".")));
    report.notes.push_back({"interrupted", "run the same command again to resume"});
  } catch (const InputError& error) {
    report.notes.push_back({"interrupted", fmt::format("and cannot be resumed: {}", error.what())});
  }
  return report;
}

Report search_suite(const Options& options) {
  const std::vector<JunitRun> runs = options.from ? read_junit(*options.from) : std::vector<JunitRun>();
  SuiteRunner runner(options.command, options.framework,
                     {options.budget.value_or(Limits().budget), options.timeout, options.jobs});
  Question question{.subject = runner.suite().name(), .clue = conditions_of_command(runner.listing())};
  if (options.budget) question.enough = enough_within_budget;
  const std::optional<Test> victim = options.test ? std::optional(require_test(runner, *options.test)) : std::nullopt;
  if (victim) question.victims = {*victim};
  const ReportedRun reported = match_report(runs, runner.traits(), victim);
  if (options.from) follow_report(reported, *options.from, runner, question);

  Report report = search_resumably(runner, std::move(question), options);
  for (Finding& finding : report.findings) runner.sanitize(finding.subject, finding.notes, finding.details);
  if (options.test && report.findings.empty()) runner.sanitize(*options.test, report.notes, report.details);
  if (options.from) compare_machines(reported.machine, report);
  if (!victim && !reported.unknown_failures.empty()) {
    report.notes.push_back({"not here", fmt::format("{}", fmt::join(reported.unknown_failures, "\n"))});
  }
  if (!runner.unfinished().empty() && !report.passed()) {
    report.notes.push_back(
        {"never ended", runner.unfinished() + "; if it hangs, give --timeout to count that as a failure"});
  }
  return report;
}

}  // namespace

Report find_causes(const Options& options) {
  const process::CatchInterrupts catcher;
  Report report;
  try {
    report = search_suite(options);
  } catch (const Stop& stop) {
    report = {
        .subject = shell_join(options.command),
        .summary = stop.interrupted ? "interrupted before any test ran" : "the budget ran out before any test ran",
        .details = {{"runs", 0}, {"interrupted", stop.interrupted}}};
  }
  if (!report.passed()) report.machine = machine_summary();
  return report;
}

}  // namespace opvet::flaky
