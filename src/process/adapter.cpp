#include "process/adapter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "support/input_error.hpp"
#include "support/temporary_folder.hpp"
#include "support/text.hpp"

namespace opvet::process {
namespace {

/// Reads the logs that glibc's loader writes for each process under LD_DEBUG=files.
std::set<std::string> loaded_libraries(const std::filesystem::path& logs) {
  std::set<std::string> paths;
  for (const auto& log : std::filesystem::directory_iterator(logs)) {
    std::ifstream file(log.path());
    for (std::string line; std::getline(file, line);) {
      for (const std::string_view label : {"calling init: ", "initialize program: "}) {
        if (const std::size_t at = line.find(label); at != line.npos) paths.insert(line.substr(at + label.size()));
      }
    }
  }
  return paths;
}

std::optional<std::string> take(Words& words, std::initializer_list<std::string_view> names, bool has_value) {
  std::optional<std::string> value;
  Words kept;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t equals = words[i].find('=');
    if (std::ranges::find(names, words[i].substr(0, equals)) == names.end()) {
      kept.push_back(words[i]);
    } else if (equals != std::string::npos) {
      value = words[i].substr(equals + 1);
    } else {
      value = has_value && i + 1 < words.size() ? words[++i] : "";
    }
  }
  words = std::move(kept);
  return value;
}

}  // namespace

Command Adapter::prepare(const Plan& plan, const Words& arguments) const {
  Command command{.arguments = command_.program,
                  .environment = plan.environment,
                  .timeout = plan.timeout,
                  .cpus = plan.cpus,
                  .merge_errors = true};
  command.arguments.insert(command.arguments.begin(), plan.launcher.begin(), plan.launcher.end());
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  command.environment.insert(command_.environment.begin(), command_.environment.end());
  return command;
}

SuiteRun Adapter::launch(const Plan& plan, Command command) {
  if (!plan.list_libraries) return {.process = process::run(command)};
  const TemporaryFolder logs;
  command.environment["LD_DEBUG"] = "files";
  command.environment["LD_DEBUG_OUTPUT"] = logs / "log";
  return {.process = process::run(command), .libraries = loaded_libraries(logs.path())};
}

void Adapter::account_for_exit(SuiteRun& run) const {
  if (run.process.succeeded() || std::ranges::any_of(run.attempts, &Attempt::failed)) return;
  Attempt attempt = cut_short(name(), run, run.process.output);
  if (run.process.ending == Ending::exited) attempt.outcome = Outcome::failed;
  run.attempts.push_back(std::move(attempt));
}

void Adapter::cannot_list(const Result& result) const {
  throw InputError(name(), fmt::format("cannot list its tests; it {}: {}", describe(result),
                                       last_part(result.output + result.errors)));
}

Attempt cut_short(std::string test, const SuiteRun& run, std::string_view output) {
  double seconds = run.process.wall_seconds;
  for (const Attempt& earlier : run.attempts) seconds -= earlier.seconds;
  return {.test = std::move(test),
          .outcome = run.process.ending == Ending::timed_out ? Outcome::timed_out : Outcome::crashed,
          .seconds = std::max(seconds, 0.0),
          .message = std::string(trim(fmt::format("the process {}\n{}", describe(run.process), last_part(output))))};
}

std::string last_part(std::string_view text) {
  constexpr std::size_t limit = 2000;
  text = trim(text);
  return text.size() > limit ? "..." + valid_utf8(text.substr(text.size() - limit)) : std::string(text);
}

std::string to_shell(const Command& command) {
  std::string line;
  for (const auto& [name, value] : command.environment) {
    if (value) line += fmt::format("{}={} ", name, shell_quote(*value));
  }
  for (const auto& [name, value] : command.environment) {
    if (!value && std::getenv(name.c_str()) != nullptr) line += fmt::format("env -u {} ", name);
  }
  if (!command.cpus.empty()) line += fmt::format("taskset -c {} ", fmt::join(command.cpus, ","));
  return line + shell_join(command.arguments);
}

std::optional<std::string> take_option(Words& words, std::initializer_list<std::string_view> names) {
  return take(words, names, true);
}

std::optional<std::string> take_flag(Words& words, std::initializer_list<std::string_view> names) {
  return take(words, names, false);
}

void LineReader::feed(std::string_view block) {
  constexpr std::size_t limit = 65536;
  for (std::size_t end = 0; (end = block.find('\n')) != block.npos; block.remove_prefix(end + 1)) {
    on_line_(pending_.append(block.substr(0, end)));
    pending_.clear();
  }
  pending_ += block;
  if (pending_.size() > limit) pending_.erase(0, pending_.size() - limit);
}

}  // namespace opvet::process
