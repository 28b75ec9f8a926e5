#pragma once

#include <set>

#include "flaky/experiment.hpp"
#include "opvet/machine.hpp"
#include "process/suite.hpp"

namespace opvet::flaky {

/// What the levers mean for a real process on this machine, and whether they reached it.
class Levers {
 public:
  Levers(const std::vector<std::string>& command, process::Framework framework);

  /// Sets the conditions' threads and instruction set as close to another machine's as they go, adding settings for it.
  void imitate(const Machine& other, Conditions& conditions);

  /// Fills in what does not depend on the suite's tests.
  void describe(Traits& traits) const;

  /// All of the plan but its tests and time-out.
  [[nodiscard]] process::Plan plan(const Conditions& conditions) const;

  /// The number of threads that must spin beside the run.
  [[nodiscard]] int spinners(const Conditions& conditions) const;

  /// How many times longer than usual a healthy run may take.
  [[nodiscard]] double slowdown(const Conditions& conditions) const;

  /// Takes note of a run, and of the programs and libraries that it was seen to load.
  void observe(const Conditions& conditions, const std::set<std::string>& libraries);

  [[nodiscard]] std::string doubt(Lever lever) const;

 private:
  struct Position {
    Setting setting;
    process::Environment environment;
    std::vector<int> cpus;
    int numpy_level = 0;  ///< The lowest x86-64 level that NumPy must not use, or 0.
  };

  void add_threads();
  void add_caps(const std::vector<std::string>& command);
  [[nodiscard]] std::string numpy_features_from(int level) const;
  [[nodiscard]] std::string heap_doubt() const;

  /// Whether a file whose name holds one of the texts was loaded.
  [[nodiscard]] bool loads(std::initializer_list<std::string_view> texts) const;
  /// Whether a program that ran holds one of the texts.
  [[nodiscard]] bool mentions(std::initializer_list<std::string_view> texts) const;

  process::Framework framework_;
  Machine machine_ = this_machine();
  std::vector<int> cpus_ = process::usable_cpus();
  std::vector<Position> threads_;
  std::vector<Position> isas_;
  std::set<std::string> libraries_;
  std::optional<bool>
      numpy_has_levels_;  ///< Whether NumPy names features by x86-64 level; none while it is not loaded.
  bool emulated_ = false;
};

}  // namespace opvet::flaky
