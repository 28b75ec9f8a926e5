#pragma once

#include "flaky/lab.hpp"

namespace opvet::flaky {

/// Two conditions that differ in one lever, and how often the test failed under each in runs made to confirm that.
struct Contrast {
  Conditions on;
  Conditions off;
  Tally on_runs;
  Tally off_runs;
};

/// The runs made about one test, the victim, counted by their conditions. Of two tries in one run the last counts,
/// or else repeating would itself raise the rate.
class Trials {
 public:
  Trials(Lab& lab, Test victim) : lab(lab), victim(victim) {}

  /// Counts a run that was made elsewhere. Returns no trial if the victim did not run.
  Tally add(const Conditions& conditions, const Observation& observation);

  /// Runs the conditions once for each job, and returns just those runs.
  Tally run(const Conditions& conditions);

  /// Runs until the conditions have had this many failures or runs, earlier ones included.
  Tally sample(const Conditions& conditions, std::int64_t failures, double runs);

  /// Whether they fail at about this rate rather than at a tenth of it. A no is wrong at most one time in twenty.
  bool keep_failing(const Conditions& conditions, double rate);

  /// Shows by new runs, with a coin choosing the side of each, that `on` fails more than `off`.
  /// If it does not, this says so wrongly at most once in a thousand calls. `effort` extends its patience.
  std::optional<Contrast> confirm(const Conditions& on, const Conditions& off, int effort);

  [[nodiscard]] Tally tally(const Conditions& conditions) const { return entry(conditions).tally; }
  /// An estimate that is never 0 or 1.
  [[nodiscard]] double rate(const Conditions& conditions) const;
  /// The victim's last message under these conditions.
  [[nodiscard]] const std::string& message(const Conditions& conditions) const { return entry(conditions).message; }
  /// How long they last took.
  [[nodiscard]] double seconds(const Conditions& conditions) const { return entry(conditions).seconds; }
  /// Whether the victim keeps not running under them: it skips, or the process ends before its turn.
  [[nodiscard]] bool unusable(const Conditions& conditions) const { return entry(conditions).misses >= 5; }

  Lab& lab;
  const Test victim;

 private:
  struct Entry {
    Tally tally;
    int misses = 0;  ///< In a row.
    double seconds = 0;
    std::string message;
  };

  [[nodiscard]] const Entry& entry(const Conditions& conditions) const;

  std::map<Conditions, Entry> entries_;
};

/// The logarithm of how much likelier the tally is at one failure rate than at another.
[[nodiscard]] double log_odds(Tally tally, double rate, double other_rate);

}  // namespace opvet::flaky
