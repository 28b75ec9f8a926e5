#pragma once

#include <vector>

namespace opvet::stats {

/// Tests whether trials fail more with a switch on than off, where a fair coin sets the switch for each trial.
///
/// It bets on the coin, given the outcome. If the switch does nothing, no bet gains on average, however the failure
/// rate drifts; so the evidence ever reaches 1/α with a chance of at most α, and may be looked at after every trial.
class SwitchEvidence {
 public:
  SwitchEvidence();

  void add(bool on, bool failed);

  /// 1 before any trial.
  [[nodiscard]] double value() const;

 private:
  /// The capital staked on one guess at the two rates.
  struct Bet {
    double on_rate, off_rate, capital;
  };

  std::vector<Bet> bets_;
};

}  // namespace opvet::stats
