#include <algorithm>
#include <cstdlib>

#include "process/adapter.hpp"
#include "support/text.hpp"

namespace opvet::process {
namespace {

/// What follows the colon in "Start 7: name", "Test  #7: name" and "3/9 Test  #7: name ... Passed 0.01 sec".
std::optional<std::string_view> after_label(std::string_view line, std::string_view label) {
  line.remove_prefix(std::min(line.find_first_not_of(" 0123456789/"), line.size()));
  if (!line.starts_with(label)) return {};
  line.remove_prefix(std::min(line.find_first_not_of(" #0123456789", label.size()), line.size()));
  if (!line.starts_with(": ")) return {};
  return line.substr(2);
}

Outcome outcome_of(std::string_view status) {
  if (status.starts_with("Passed")) return Outcome::passed;
  if (status.starts_with("Skipped") || status.starts_with("Not Run (Disabled)")) return Outcome::skipped;
  if (status.starts_with("Timeout")) return Outcome::timed_out;
  return status.find("Exception") != status.npos || status.starts_with("Subprocess") ? Outcome::crashed
                                                                                     : Outcome::failed;
}

/// Follows the console output, which unlike the JUnit report holds every try, and calls a missing program a failure.
class Transcript {
 public:
  void read(std::string_view line) {
    if (const auto name = after_label(line, "Start")) {
      running_.emplace_back(*name);
    } else if (const auto rest = after_label(line, "Test"); rest && end(*rest)) {
      in_output_ = attempts_.back().failed();
      return;
    } else if (!line.empty()) {
      if (in_output_ && attempts_.back().message.size() < 2000) (attempts_.back().message += '\n') += last_part(line);
      return;
    }
    in_output_ = false;
  }

  void finish(SuiteRun& run) {
    run.attempts = std::move(attempts_);
    for (const std::string& test : running_) run.attempts.push_back(cut_short(test, run, ""));
  }

 private:
  bool end(std::string_view rest) {
    const auto test =
        std::ranges::find_if(running_, [&](const std::string& name) { return rest.starts_with(name + " ."); });
    if (test == running_.end()) return false;
    rest.remove_prefix(std::min(rest.find_first_not_of(" .*", test->size()), rest.size()));
    // A status that quotes a regular expression has its time on a later line.
    const std::size_t time = rest.ends_with(" sec") ? rest.rfind(' ', rest.size() - 5) : rest.size();
    const Outcome outcome = outcome_of(rest);
    attempts_.push_back({.test = *test,
                         .outcome = outcome,
                         .seconds = std::strtod(std::string(rest.substr(std::min(time, rest.size()))).c_str(), nullptr),
                         .message = outcome == Outcome::passed ? "" : std::string(trim(rest.substr(0, time)))});
    running_.erase(test);
    return true;
  }

  std::vector<Attempt> attempts_;
  Words running_;
  bool in_output_ = false;
};

class CTest final : public Adapter {
 public:
  explicit CTest(TestCommand command) : Adapter(Framework::ctest, std::move(command)) {}

  Listing list(const Plan& like) override {
    Words arguments = command_.arguments;
    take_option(arguments, {"--output-junit", "-O", "--output-log"});
    arguments.emplace_back("-N");
    Command command = readable(prepare(like, arguments));
    command.output_limit = std::size_t{256} << 20;
    const Result result = process::run(command);
    if (!result.succeeded()) cannot_list(result);
    listed_.clear();
    for (const std::string_view line : split(result.output, '\n')) {
      const auto name = after_label(line, "Test");
      if (name && !name->ends_with(" (Disabled)")) listed_.emplace_back(*name);
    }
    return {.tests = listed_};
  }

  SuiteRun run(const Plan& plan) override {
    Command command = readable(command_for(plan));
    Transcript transcript;
    LineReader lines([&](std::string_view line) { transcript.read(line); });
    command.on_output = [&](std::string_view block) { lines.feed(block); };
    SuiteRun run = launch(plan, std::move(command));
    transcript.finish(run);
    account_for_exit(run);
    return run;
  }

  std::string shell_line(const Plan& plan, bool /*exact*/) override { return to_shell(command_for(plan)); }

 private:
  /// With the plain, uncut lines that a Transcript reads.
  static Command readable(Command command) {
    take_flag(command.arguments, {"-Q", "--quiet", "--progress"});
    command.arguments.insert(command.arguments.end(), {"--max-width", "1000", "--output-on-failure"});
    command.environment.insert({{"CTEST_PROGRESS_OUTPUT", {}}, {"CLICOLOR_FORCE", {}}});
    return command;
  }

  [[nodiscard]] Command command_for(const Plan& plan) const {
    Words arguments = command_.arguments;
    if (plan.tests.empty()) return prepare(plan, arguments);
    take_option(arguments, {"--output-junit", "-O", "--output-log", "--repeat", "--repeat-until-fail"});
    take_flag(arguments, {"--stop-on-failure", "--schedule-random"});
    if (plan.tests != listed_) {  // A pattern for a whole suite could be longer than CTest allows.
      take_option(arguments, {"-R", "--tests-regex", "-I", "--tests-information"});
      take_flag(arguments, {"--rerun-failed"});
      arguments.insert(arguments.end(), {"-R", pattern_of_names(plan.tests)});
    }
    if (plan.tests.size() > 1) arguments.insert(arguments.end(), {"-j", "1"});
    return prepare(plan, arguments);
  }

  Words listed_;
};

}  // namespace

std::unique_ptr<Suite> open_ctest(TestCommand command) { return std::make_unique<CTest>(std::move(command)); }

}  // namespace opvet::process
