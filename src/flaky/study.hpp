#pragma once

#include "flaky/explain.hpp"
#include "flaky/probes.hpp"

namespace opvet::flaky {

/// What is known about one test.
struct Conclusion {
  Test test = 0;
  std::optional<Diagnosis> diagnosis;
  std::optional<Conditions> failing;  ///< The simplest conditions under which it failed; none if it never did.
  Tally failing_runs;                 ///< Under those conditions.
  std::string message;                ///< Of that failure.
  std::set<Lever> ruled_out;
  bool surveyed = false;  ///< Whether every lever has had its turn.
  std::optional<Replay> replay;
};

/// Makes one test fail and finds out why, in steps, so that several studies can share a budget.
class Study {
 public:
  Study(Lab& lab, Test victim, std::int64_t enough, std::optional<Conditions> clue);

  /// Shows it a run in which the test may have failed. Returns whether it did.
  bool witness(const Conditions& conditions, const Observation& observation);

  void step();

  /// Ends it early, with the runs that a conclusion cannot do without.
  void wrap_up();

  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] Conclusion conclusion() const;

 private:
  void advance();
  void follow(const Conditions& witness);
  bool forks_mislead(const Conditions& failing);
  void finish();
  void run_replay();
  void start_again_without_forks(bool discard_failures);

  Lab& lab_;
  Trials trials_;
  std::optional<Explainer> explainer_;
  std::int64_t enough_;
  std::optional<Conditions> clue_;
  Conditions base_;
  Schedule schedule_;
  std::optional<Conditions> pending_;  ///< A failure that has yet to be followed up.
  Conclusion conclusion_;
  int attempts_ = 0;
  int passed_over_ = 0;
  int surveys_ = 0;
  double seconds_ = 0;
  bool done_ = false;
};

}  // namespace opvet::flaky
