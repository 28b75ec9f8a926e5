#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "process/run.hpp"

namespace opvet::process {

enum class Framework { googletest, pytest, catch2, ctest, plain };

enum class Outcome { passed, skipped, failed, crashed, timed_out };

/// One try of one test.
struct Attempt {
  std::string test;  ///< The runner's own id.
  Outcome outcome = Outcome::passed;
  double seconds = 0;
  std::string message;  ///< Why it failed or was skipped.

  [[nodiscard]] bool failed() const { return outcome >= Outcome::failed; }
};

/// What to run. The default is the command as it was given.
struct Plan {
  /// Exactly these tests, one at a time, with no retries, no early stop and none of the command's report files.
  /// Only pytest follows their order; the others keep their own.
  std::vector<std::string> tests;
  /// With `tests`, for GoogleTest and Catch2: in the order that `seed` gives, which is the same for every selection.
  bool shuffled = false;
  /// With `tests`, for GoogleTest and pytest: then all of them again, in the same process.
  bool twice = false;
  /// With `tests`: the runner's random seed, from 1 to `largest_seed`. For pytest, that of random, NumPy and PyTorch.
  std::optional<std::uint64_t> seed;
  /// With `tests`, for pytest: the run may be a fork of a process that collected the whole suite earlier.
  bool may_fork = false;
  bool list_libraries = false;
  std::vector<std::string> launcher;  ///< Words to put before the command.
  Environment environment;
  std::vector<int> cpus;
  std::optional<double> timeout;
};

inline constexpr std::uint64_t largest_seed = 99999;  ///< GoogleTest's limit.

struct SuiteRun {
  /// In the order in which they ran. A crash or time-out is the last attempt of the test that was running.
  /// A failure outside of every test is an attempt of `Suite::name()`. Empty when no test matched.
  std::vector<Attempt> attempts;
  Result process;
  std::set<std::string> libraries;  ///< When asked for: the paths of the programs and libraries that were loaded.
};

struct Listing {
  std::vector<std::string> tests;     ///< Those that the command runs, in their declared order.
  std::vector<std::string> disabled;  ///< Those that run only when a Plan names them.
  std::optional<std::uint64_t> seed;  ///< The one that the command sets.
  bool shuffled = false;              ///< Whether the command orders the tests by that seed.
  bool forks = false;                 ///< Whether `may_fork` was asked for, and is safe in this suite.
  /// For pytest, by test: the names and texts in its code.
  std::vector<std::vector<std::string>> words;
};

/// An unmodified test command. Its methods throw as `run` does. All but `list` may be called from several threads.
class Suite {
 public:
  Suite() = default;
  Suite(const Suite&) = delete;
  Suite& operator=(const Suite&) = delete;
  virtual ~Suite() = default;

  [[nodiscard]] virtual Framework framework() const = 0;

  /// The command as a line of shell. It is also the id of a plain command's one test.
  [[nodiscard]] virtual const std::string& name() const = 0;

  /// Lists under the environment, time-out and `may_fork` of `like`. Throws InputError when the command cannot.
  [[nodiscard]] virtual Listing list(const Plan& like) = 0;

  [[nodiscard]] virtual SuiteRun run(const Plan& plan) = 0;

  /// A line of shell with which a person can run the plan's tests. With `exact`, pytest's uses opvet's plugin.
  [[nodiscard]] virtual std::string shell_line(const Plan& plan, bool exact) = 0;
};

/// Unless told the framework, tells it from the command's words and from the symbols in the programs that they name.
[[nodiscard]] std::unique_ptr<Suite> open_suite(const std::vector<std::string>& command,
                                                std::optional<Framework> framework = {});

}  // namespace opvet::process
