#pragma once

#include <memory>

#include "flaky/sweep.hpp"

namespace opvet::flaky {

/// One way of trying to make tests fail.
struct Probe {
  std::function<Conditions()> next;
  std::int64_t wanted_runs = 0;
  double weight = 1;  ///< Its share of the time.
  double due = 0;     ///< The time that it has had or is expected to need first, over its weight.
};

/// Shares time among probes, so that a slow one cannot starve the quick ones.
class Schedule {
 public:
  /// Returns true to end the turn.
  using Listener = std::function<bool(const Conditions&, const Observation&)>;

  /// `enough` is the number of runs after which a probe rests. `clue` holds the conditions of a reported failure.
  static Schedule for_suite(Lab& lab, std::int64_t enough, const std::optional<Conditions>& clue);
  static Schedule for_test(Lab& lab, const Conditions& base, std::int64_t enough,
                           const std::optional<Conditions>& clue);

  /// Gives the next probe a turn. Returns false when all have had enough.
  bool take_turn(const Listener& listener);

 private:
  explicit Schedule(Lab& lab) : lab_(&lab) {}
  void add_levers(const std::function<Conditions()>& start, std::int64_t enough);

  Lab* lab_;
  std::vector<Probe> probes_;
  /// The first pass over the other tests. Until it ends it gets most of the time, and `after_sweep_` waits.
  std::shared_ptr<Sweep> sweep_;
  std::vector<Probe> after_sweep_;
};

}  // namespace opvet::flaky
