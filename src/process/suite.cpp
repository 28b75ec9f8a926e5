#include "process/suite.hpp"

#include <algorithm>

#include "process/adapter.hpp"
#include "process/program.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::process {
namespace {

/// Any command: one test, judged by the exit status.
class Plain final : public Adapter {
 public:
  explicit Plain(TestCommand command) : Adapter(Framework::plain, std::move(command)) {}

  Listing list(const Plan& /*like*/) override { return {.tests = {name()}}; }

  SuiteRun run(const Plan& plan) override {
    SuiteRun run = launch(plan, prepare(plan, command_.arguments));
    account_for_exit(run);
    if (run.attempts.empty()) run.attempts.push_back({.test = name(), .seconds = run.process.wall_seconds});
    return run;
  }

  std::string shell_line(const Plan& plan, bool /*exact*/) override {
    return to_shell(prepare(plan, command_.arguments));
  }
};

bool is_assignment(const std::string& word) {
  const std::size_t end = lower(word).find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789");
  return end != word.npos && end > 0 && word[end] == '=';
}

/// Moves the variables of a leading `env NAME=VALUE...` out of the words.
Environment take_environment(Words& words) {
  if (std::filesystem::path(words[0]).filename() != "env") return {};
  const auto program = std::find_if_not(words.begin() + 1, words.end(), is_assignment);
  if (program == words.end() || program->starts_with('-')) return {};
  Environment environment;
  for (auto word = words.begin() + 1; word != program; ++word) {
    environment[word->substr(0, word->find('='))] = word->substr(word->find('=') + 1);
  }
  words.erase(words.begin(), program);
  return environment;
}

Framework framework_of(const std::string& word) {
  const std::string name = std::filesystem::path(word).filename();
  const auto program = find_program(word);
  const bool is_runnable = program || name == word;  // Unlike a folder that happens to be called pytest.
  if (is_runnable && (name == "pytest" || name == "py.test" || name == "pytest-3" || name == "-mpytest")) {
    return Framework::pytest;
  }
  if (is_runnable && name == "ctest") return Framework::ctest;
  if (!program || name == "opvet") return Framework::plain;  // opvet holds the texts below, too.
  // Names of classes, which stripping keeps.
  if (binary_mentions(*program, "N7testing4Test")) return Framework::googletest;
  if (binary_mentions(*program, "N5Catch")) return Framework::catch2;
  return Framework::plain;
}

/// The first word that is a known runner, and its framework. Without one, the program and `plain`.
std::pair<std::size_t, Framework> find_runner(const Words& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0 && words[i] == "-c" && words[i - 1].ends_with("sh")) break;  // A shell's script gets no arguments.
    if (const Framework found = framework_of(words[i]); found != Framework::plain) return {i, found};
  }
  const auto option = std::find_if(words.begin() + 1, words.end(), [](auto& word) { return word.starts_with('-'); });
  return {option - words.begin() - 1, Framework::plain};
}

}  // namespace

std::unique_ptr<Suite> open_suite(const std::vector<std::string>& command, std::optional<Framework> framework) {
  if (command.empty()) throw InputError("usage", "the test command is missing; give it after --");
  Words words = command;
  TestCommand parts{.name = shell_join(command), .environment = take_environment(words)};
  const auto [position, found] = find_runner(words);
  parts.program.assign(words.begin(), words.begin() + position + 1);
  parts.arguments.assign(words.begin() + position + 1, words.end());
  switch (framework.value_or(found)) {
    case Framework::googletest:
      return open_googletest(std::move(parts));
    case Framework::pytest:
      return open_pytest(std::move(parts));
    case Framework::catch2:
      return open_catch2(std::move(parts));
    case Framework::ctest:
      return open_ctest(std::move(parts));
    case Framework::plain:
      break;
  }
  return std::make_unique<Plain>(std::move(parts));
}

}  // namespace opvet::process
