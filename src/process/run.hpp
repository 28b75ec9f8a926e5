#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace opvet::process {

/// Changes to this process's environment. A variable without a value is removed.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Command {
  std::vector<std::string> arguments;  ///< The program, looked up in PATH, and its arguments. No shell is involved.
  Environment environment;
  std::filesystem::path folder;   ///< Where it runs; empty for the current folder.
  std::optional<double> timeout;  ///< In seconds.
  std::vector<int> cpus;          ///< The CPUs that it may use; empty for the caller's.
  bool merge_errors = false;      ///< Whether standard error joins `output`, in the order of writing.
  /// The bytes kept of each stream. Of a longer one, the start and the end are kept.
  std::size_t output_limit = std::size_t{1} << 20;
  std::function<void(std::string_view)> on_output;  ///< Sees all of `output` as it arrives, whatever the limit.
  std::stop_token stop;                             ///< Lets another thread end the command.
};

enum class Ending { exited, signalled, timed_out, stopped };

struct Result {
  Ending ending = Ending::exited;
  int code = 0;  ///< The exit status, or the number of the signal.
  double wall_seconds = 0;
  double cpu_seconds = 0;  ///< User and system time, of its descendants too.
  std::string output;
  std::string errors;
  bool truncated = false;  ///< Whether a stream was longer than the limit.

  [[nodiscard]] bool succeeded() const { return ending == Ending::exited && code == 0; }
};

/// Runs a command to its end, with an empty standard input. Safe to call from several threads.
///
/// Every descendant, even one that made itself a daemon, is dead when this returns or throws, and is killed too if the
/// caller dies. Throws InputError when the command cannot be started, and Interrupted as interrupt.hpp describes.
[[nodiscard]] Result run(const Command& command);

/// How it ended: "exited with status 1", "was killed by SIGSEGV", "timed out after 10.0 s".
[[nodiscard]] std::string describe(const Result& result);

/// The arguments that run a line of POSIX shell.
[[nodiscard]] std::vector<std::string> shell(std::string line);

/// The CPUs that the calling thread may use, in rising order.
[[nodiscard]] std::vector<int> usable_cpus();

}  // namespace opvet::process
