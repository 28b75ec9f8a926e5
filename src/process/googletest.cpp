#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "process/adapter.hpp"
#include "process/googletest_output.hpp"
#include "support/input_error.hpp"
#include "support/temporary_folder.hpp"
#include "support/text.hpp"

namespace opvet::process {
namespace {

bool is_disabled(const std::string& test) {
  return test.starts_with("DISABLED_") || test.find(".DISABLED_") != test.npos || test.find("/DISABLED_") != test.npos;
}

/// A filter has no escapes, so its own signs are matched by a wildcard.
std::string as_pattern(std::string test) {
  std::ranges::replace_if(test, [](char c) { return c == ':' || c == '-' || c == '*'; }, '?');
  return test;
}

std::string filter_for(Words tests) {
  std::ranges::transform(tests, tests.begin(), as_pattern);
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

Command printing_plainly(Command command) {
  take_flag(command.arguments, {"--gtest_brief", "--gtest_color", "--gtest_print_time"});
  command.environment.insert({{"GTEST_BRIEF", "0"}, {"GTEST_COLOR", "no"}, {"GTEST_PRINT_TIME", "1"}});
  return command;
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
    Command command = printing_plainly(command_for(plan));
    std::optional<TemporaryFolder> folder;
    if (std::string& filter = command.arguments.back(); !plan.tests.empty() && filter.size() > 100000) {
      folder.emplace().write("flags", filter);  // Linux takes no argument over 128 KiB.
      filter = "--gtest_flagfile=" + (*folder / "flags").string();
    }
    if (!has_own_printer(plan)) return follow(plan, std::move(command), Transcript());
    take_flag(command.arguments, {"--gtest_output"});
    command.environment["GTEST_OUTPUT"] = "xml:/dev/stdout";  // A file would keep only the last repeat.
    return follow(plan, std::move(command), XmlReports(name()));
  }

  std::string shell_line(const Plan& plan, bool /*exact*/) override { return to_shell(command_for(plan)); }

 private:
  [[nodiscard]] SuiteRun follow(const Plan& plan, Command command, auto reader) const {
    LineReader lines([&](std::string_view line) { reader.read(line); });
    command.on_output = [&](std::string_view block) { lines.feed(block); };
    SuiteRun run = launch(plan, std::move(command));
    lines.feed("\n");
    reader.finish(run);
    if (plan.tests.size() == 1) require_only(plan.tests[0], run);
    account_for_exit(run);
    return run;
  }

  /// A program that sets its own filter would have its tests blamed for those that ran unasked.
  void require_only(const std::string& test, const SuiteRun& run) const {
    for (const Attempt& attempt : run.attempts) {
      if (as_pattern(test) != test || attempt.test == test) continue;
      throw InputError(name(), fmt::format("ran {} when asked for {} alone; it must obey --gtest_filter, so set its "
                                           "own filter before InitGoogleTest",
                                           attempt.test, test));
    }
  }

  /// Whether the program replaced GoogleTest's printer, or made it brief or coloured, as one run of no tests shows.
  bool has_own_printer(const Plan& like) {
    const std::scoped_lock lock(mutex_);
    if (!own_printer_) {
      Words arguments = command_.arguments;
      take_flag(arguments, {"--gtest_output"});
      arguments.insert(arguments.end(), {"--gtest_filter=-*", "--gtest_repeat=1"});
      Command command = printing_plainly(prepare(like, arguments));
      command.environment.insert({{"GTEST_OUTPUT", {}}, {"XML_OUTPUT_FILE", {}}});
      const Result result = process::run(command);
      own_printer_ = result.succeeded() && result.output.find("[==========] Running ") == std::string::npos;
    }
    return *own_printer_;
  }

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

  std::mutex mutex_;
  std::optional<bool> own_printer_;
};

}  // namespace

std::unique_ptr<Suite> open_googletest(TestCommand command) { return std::make_unique<GoogleTest>(std::move(command)); }

}  // namespace opvet::process
