#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace opvet::flaky {

/// A position in `Traits::tests`.
using Test = int;

enum class Lever {
  order,
  second_run,
  heap,
  thread_count,
  cores,
  load,
  instruction_set,
  seed,
  hash_seed,
  cuda_launches,
  cuda_cache
};

inline constexpr std::array all_levers = {
    Lever::order,           Lever::second_run, Lever::heap,      Lever::thread_count,  Lever::cores,     Lever::load,
    Lever::instruction_set, Lever::seed,       Lever::hash_seed, Lever::cuda_launches, Lever::cuda_cache};

/// These exist only on a machine with a GPU. Their positions are among `Traits::threads`.
[[nodiscard]] constexpr bool is_cuda(Lever lever) { return lever >= Lever::cuda_launches; }

[[nodiscard]] constexpr bool moves_threads(Lever lever) {
  return lever == Lever::thread_count || lever == Lever::cores || lever == Lever::load;
}

/// What fresh memory holds. The two poisons read as huge positive and as negative numbers.
enum class Heap { natural, zeroed, poisoned_high, poisoned_low };

/// All that is chosen about one run. Each default leaves the test command as it is.
struct Conditions {
  std::vector<Test> tests;  ///< Under Ordering::exact, in this order.
  bool shuffled = false;    ///< Under Ordering::seeded: ordered by `seed`.
  bool twice = false;       ///< Then all the tests again, in the same process.
  Heap heap = Heap::natural;
  std::optional<int> threads;  ///< A position in `Traits::threads`.
  std::optional<int> isa;      ///< A position in `Traits::isas`.
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> hash_seed;
  bool fresh = false;  ///< In a process of its own, even if the runner can fork.

  auto operator<=>(const Conditions&) const = default;
};

/// The conditions with one field changed.
template <class Field, class Value>
[[nodiscard]] Conditions with(Conditions conditions, Field Conditions::* field, const Value& value) {
  conditions.*field = value;
  return conditions;
}

/// A fork has its parent's hash seed, so that seed must be known, and the same for every parent.
inline constexpr std::uint64_t base_hash_seed = 1;

enum class Ordering {
  none,    ///< Tests share no process.
  seeded,  ///< The declared order or a seed's. Either keeps the relative order of any selection.
  exact,
};

/// One position of a lever that has several.
struct Setting {
  Lever lever;
  std::string phrase;     ///< "with 4 threads".
  bool emulated = false;  ///< So unlike the real machine that a failure under it alone shows nothing.
};

/// What a Runner can do.
struct Traits {
  std::vector<std::string> tests;  ///< In their declared order.
  int enabled = 0;                 ///< The tests from this position on run only when they are the one studied.
  Ordering ordering = Ordering::none;
  bool can_repeat = false;
  bool has_seed = false;
  bool has_hash_seed = false;
  bool forks = false;
  std::vector<Setting> threads;  ///< The first is a single thread.
  std::vector<Setting> isas;     ///< From the highest cap down.
  double start_seconds = 0;      ///< About what it takes to start a process.
  int jobs = 1;                  ///< How many runs may overlap.
  /// By test, if known: the names and texts in its code. They decide only which tests are suspected first.
  std::vector<std::vector<std::string>> words;
};

struct Step {
  Test test;
  bool failed;
};

struct Observation {
  std::vector<Step> steps;               ///< The tests that ran, in their real order; skipped ones are left out.
  std::map<Test, std::string> messages;  ///< Of those that failed.
  std::optional<Test> fatal;             ///< The test that crashed or hung, and so ended the run.
  std::string outside_failure;           ///< Why the process failed although its tests passed, if it did.
  double seconds = 0;
  double test_seconds = 0;  ///< The part spent inside tests.
};

struct Replay {
  std::string command;
  bool reproduced = false;
};

/// Thrown by a Runner that may run no more.
struct Stop {
  bool interrupted = false;  ///< Or else out of time.
};

/// The search's only way to the outside. The search is a function of its seed and of what this returns.
class Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  [[nodiscard]] virtual const Traits& traits() const = 0;

  /// Takes at most `Traits::jobs` runs.
  virtual std::vector<Observation> run(std::span<const Conditions> runs) = 0;

  /// Writes a shell command that runs these conditions until they fail, at most `tries` times, and runs it.
  virtual Replay replay(const Conditions& conditions, std::optional<Test> victim, int tries) = 0;

  /// After the first Stop: releases the time that was held back for replays.
  virtual void wrap_up() = 0;

  /// Why the lever may have had no effect on the runs so far; empty if it did.
  [[nodiscard]] virtual std::string doubt(Lever lever) const = 0;
};

}  // namespace opvet::flaky
