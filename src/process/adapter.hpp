#pragma once

#include <initializer_list>
#include <string_view>

#include "process/suite.hpp"

namespace opvet::process {

using Words = std::vector<std::string>;

/// A test command, split where the runner's own arguments begin.
struct TestCommand {
  std::string name;
  Environment environment;  ///< From a leading `env NAME=VALUE`, which would otherwise override a Plan's.
  Words program;            ///< With any launcher before it: `python -m pytest`, `qemu-x86_64 ./tests`.
  Words arguments;
};

/// What the adapters share.
class Adapter : public Suite {
 public:
  Adapter(Framework framework, TestCommand command) : command_(std::move(command)), framework_(framework) {}

  [[nodiscard]] Framework framework() const final { return framework_; }
  [[nodiscard]] const std::string& name() const final { return command_.name; }

 protected:
  /// The program with these arguments, under the plan's settings.
  [[nodiscard]] Command prepare(const Plan& plan, const Words& arguments) const;

  /// Runs it, and fills in all but the attempts.
  [[nodiscard]] static SuiteRun launch(const Plan& plan, Command command);

  /// Adds the attempt that stands for a process that failed although none of its tests did.
  void account_for_exit(SuiteRun& run) const;

  /// Throws the InputError for a listing that did not work.
  [[noreturn]] void cannot_list(const Result& result) const;

  const TestCommand command_;

 private:
  Framework framework_;
};

std::unique_ptr<Suite> open_googletest(TestCommand command);
std::unique_ptr<Suite> open_pytest(TestCommand command);
std::unique_ptr<Suite> open_catch2(TestCommand command);
std::unique_ptr<Suite> open_ctest(TestCommand command);

/// The attempt of a test during which its process ended. `output` is what the test printed.
[[nodiscard]] Attempt cut_short(std::string test, const SuiteRun& run, std::string_view output);

/// The end of a text, short enough for a message.
[[nodiscard]] std::string last_part(std::string_view text);

/// The command's changes to the environment, its CPUs and its arguments, as a line of shell.
[[nodiscard]] std::string to_shell(const Command& command);

/// Removes every use of these options, as `name value` or `name=value`, and returns the last value.
std::optional<std::string> take_option(Words& words, std::initializer_list<std::string_view> names);

/// Removes every use of these options, as `name` or `name=value`, and returns the last value: "" for none.
std::optional<std::string> take_flag(Words& words, std::initializer_list<std::string_view> names);

/// Cuts a stream into lines. A line over 64 KiB loses its start.
class LineReader {
 public:
  explicit LineReader(std::function<void(std::string_view)> on_line) : on_line_(std::move(on_line)) {}

  void feed(std::string_view block);

 private:
  std::function<void(std::string_view)> on_line_;
  std::string pending_;
};

}  // namespace opvet::process
