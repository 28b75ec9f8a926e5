#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "process/adapter.hpp"
#include "support/temporary_folder.hpp"
#include "support/text.hpp"

namespace opvet::process {
namespace {

/// Follows the console output, which unlike the XML report holds every repeat and survives a crash.
class Transcript {
 public:
  void read(std::string_view line) {
    if (running_.empty()) {
      started_ = started_ || line.find("[==========] ") != line.npos;
      running_ = trim(after(line, "[ RUN      ] "));
      printed_.clear();
    } else if (!end(line, "[       OK ] ", Outcome::passed) && !end(line, "[  FAILED  ] ", Outcome::failed) &&
               !end(line, "[  SKIPPED ] ", Outcome::skipped)) {
      printed_.append(line) += '\n';
      if (printed_.size() > 65536) printed_ = last_part(printed_) + '\n';
    }
  }

  void finish(SuiteRun& run) {
    run.attempts = std::move(attempts_);
    if (!running_.empty()) run.attempts.push_back(cut_short(running_, run, printed_));
  }

  /// False for a program that replaced GoogleTest's printer.
  [[nodiscard]] bool started() const { return started_; }

 private:
  /// A marker may follow output that lacks a newline.
  static std::string_view after(std::string_view line, std::string_view marker) {
    const std::size_t at = line.find(marker);
    return at == line.npos ? "" : line.substr(at + marker.size());
  }

  bool end(std::string_view line, std::string_view marker, Outcome outcome) {
    const std::string_view rest = after(line, marker);
    if (rest.substr(0, rest.find_first_of(" ,\r")) != running_) return false;
    const double milliseconds = leading_integer(rest.substr(rest.rfind('(') + 1)).value_or(0);
    attempts_.push_back({.test = std::exchange(running_, {}),
                         .outcome = outcome,
                         .seconds = milliseconds / 1000,
                         .message = outcome == Outcome::passed ? "" : last_part(printed_)});
    return true;
  }

  std::vector<Attempt> attempts_;
  std::string running_;
  std::string printed_;
  bool started_ = false;
};

bool is_disabled(const std::string& test) {
  return test.starts_with("DISABLED_") || test.find(".DISABLED_") != test.npos || test.find("/DISABLED_") != test.npos;
}

/// Such a run is as silent as one of a program that replaced the printer, and exits with 0.
bool asks_for_no_run(Words arguments) {
  return take_flag(arguments, {"--gtest_list_tests", "--help", "-h"}) ||
         take_flag(arguments, {"--gtest_repeat"}) == "0";
}

std::string filter_for(Words tests) {
  // A filter has no escapes, so its own signs are matched by a wildcard.
  for (std::string& test : tests)
    std::ranges::replace_if(test, [](char c) { return c == ':' || c == '-' || c == '*'; }, '?');
  return fmt::format("--gtest_filter={}", fmt::join(tests, ":"));
}

/// An indented name belongs to the last line that ends in a dot. The program's own chatter is neither.
Words parse_listing(std::string_view output) {
  Words tests;
  std::string group;
  for (std::string_view line : split(output, '\n')) {
    line = line.substr(0, line.find("  # "));
    const std::string name(trim(line));
    if (name.empty() || name.find(' ') != name.npos) continue;
    if (!line.starts_with("  ")) group = name.ends_with('.') ? name : "";
    if (line.starts_with("  ") && !group.empty()) tests.push_back(group + name);
  }
  return tests;
}

class GoogleTest final : public Adapter {
 public:
  explicit GoogleTest(TestCommand command) : Adapter(Framework::googletest, std::move(command)) {}

  Listing list(const Plan& like) override {
    Words arguments = command_.arguments;
    take_flag(arguments, {"--gtest_output"});
    arguments.emplace_back("--gtest_list_tests");
    Command command = prepare(like, arguments);
    command.environment.insert({{"GTEST_OUTPUT", {}}, {"XML_OUTPUT_FILE", {}}});
    command.merge_errors = false;
    command.output_limit = std::size_t{256} << 20;
    const Result result = process::run(command);
    if (!result.succeeded()) cannot_list(result);

    Listing listing{.seed = leading_integer(take_flag(arguments, {"--gtest_random_seed"}).value_or("")),
                    .shuffled = take_flag(arguments, {"--gtest_shuffle"}).has_value()};
    const bool runs_disabled = take_flag(arguments, {"--gtest_also_run_disabled_tests"}).has_value();
    for (const std::string& test : parse_listing(result.output)) {
      (is_disabled(test) && !runs_disabled ? listing.disabled : listing.tests).push_back(test);
    }
    return listing;
  }

  SuiteRun run(const Plan& plan) override {
    Command command = command_for(plan);
    take_flag(command.arguments, {"--gtest_brief", "--gtest_color", "--gtest_print_time"});
    command.environment.insert({{"GTEST_BRIEF", "0"}, {"GTEST_COLOR", "no"}, {"GTEST_PRINT_TIME", "1"}});
    std::optional<TemporaryFolder> folder;
    if (std::string& filter = command.arguments.back(); !plan.tests.empty() && filter.size() > 100000) {
      folder.emplace().write("flags", filter);  // Linux takes no argument over 128 KiB.
      filter = "--gtest_flagfile=" + (*folder / "flags").string();
    }
    const bool idle = asks_for_no_run(command.arguments);
    Transcript transcript;
    LineReader lines([&](std::string_view line) { transcript.read(line); });
    command.on_output = [&](std::string_view block) { lines.feed(block); };
    SuiteRun run = launch(plan, std::move(command));
    lines.feed("\n");
    transcript.finish(run);
    account_for_exit(run);
    // Silence and status 0 count as a pass only from a program that has tests to run: one may also return before them.
    const bool silent = run.attempts.empty() && !transcript.started() && run.process.succeeded();
    if (silent && !idle && !list(plan).tests.empty()) {
      run.attempts.push_back({.test = name(), .seconds = run.process.wall_seconds});
    }
    return run;
  }

  std::string shell_line(const Plan& plan, bool /*exact*/) override { return to_shell(command_for(plan)); }

 private:
  /// With a selection, the filter is the last argument.
  [[nodiscard]] Command command_for(const Plan& plan) const {
    Words arguments = command_.arguments;
    if (plan.tests.empty()) return prepare(plan, arguments);
    take_flag(arguments, {"--gtest_filter", "--gtest_shuffle", "--gtest_random_seed", "--gtest_repeat",
                          "--gtest_output", "--gtest_fail_fast", "--gtest_also_run_disabled_tests"});
    if (std::ranges::any_of(plan.tests, is_disabled)) arguments.emplace_back("--gtest_also_run_disabled_tests");
    if (plan.shuffled) arguments.emplace_back("--gtest_shuffle");
    if (plan.seed) arguments.push_back(fmt::format("--gtest_random_seed={}", *plan.seed));
    if (plan.twice) arguments.emplace_back("--gtest_repeat=2");
    arguments.push_back(filter_for(plan.tests));
    Command command = prepare(plan, arguments);
    for (const char* variable : {"GTEST_SHUFFLE", "GTEST_REPEAT", "GTEST_OUTPUT", "XML_OUTPUT_FILE", "GTEST_FAIL_FAST",
                                 "GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"}) {
      command.environment[variable].reset();
    }
    return command;
  }
};

}  // namespace

std::unique_ptr<Suite> open_googletest(TestCommand command) { return std::make_unique<GoogleTest>(std::move(command)); }

}  // namespace opvet::process
