#pragma once

#include <functional>
#include <random>
#include <string_view>

#include "flaky/experiment.hpp"
#include "stats/binomial.hpp"

namespace opvet::flaky {

using stats::Tally;

/// All the runs of one test. A run in which it failed at all counts as one failure.
struct Record {
  Tally total;
  std::int64_t streak = 0;                        ///< The failures since its last pass.
  std::array<Tally, all_levers.size()> by_lever;  ///< The runs in which each lever was moved.

  [[nodiscard]] Tally operator[](Lever lever) const { return by_lever[static_cast<int>(lever)]; }
};

/// Makes the runs of one search, and keeps the counts that its parts share.
class Lab {
 public:
  Lab(Runner& runner, std::uint64_t seed, std::function<void(std::string_view)> progress);

  std::vector<Observation> run(std::span<const Conditions> runs);

  /// The conditions from which levers are moved, without any test.
  [[nodiscard]] Conditions base() const;

  [[nodiscard]] bool moved(Lever lever, const Conditions& conditions) const;

  /// In declared order: the enabled tests but `left_out`, and but those that keep ending the process.
  [[nodiscard]] std::vector<Test> usable_tests(std::optional<Test> left_out = {}) const;

  /// A seed that every runner takes.
  std::uint64_t new_seed() { return std::uniform_int_distribution<std::uint64_t>(2, 99999)(random); }

  Runner& runner;
  const Traits& traits;
  std::mt19937_64 random;
  std::string activity;          ///< What the progress line says.
  bool blame_lone_test = false;  ///< Whether a process that fails around its only test counts against that test.
  std::vector<Record> records;   ///< By test.
  std::int64_t run_count = 0;
  std::int64_t nameless_failures = 0;  ///< Runs that failed without telling of any test.
  double seconds = 0;

 private:
  void count(const Conditions& conditions, const Observation& observation);

  std::function<void(std::string_view)> progress_;
  std::vector<int> fatal_runs_;  ///< By test: how many of its last runs in a row ended the process.
};

/// The conditions cut down to what could have made the test fail in this run; nothing if it did not fail.
[[nodiscard]] std::optional<Conditions> witness_of(Test test, Conditions conditions, const Observation& observation,
                                                   Ordering ordering);

/// The same conditions without the other tests.
[[nodiscard]] Conditions alone(Test test, Conditions conditions);

}  // namespace opvet::flaky
