#include "stats/switch_evidence.hpp"

#include <array>
#include <utility>

namespace opvet::stats {

SwitchEvidence::SwitchEvidence() {
  using Guess = std::pair<double, double>;  // A value and its share of the capital.
  constexpr std::array on_rates = {Guess{0.99, 0.4}, Guess{0.7, 0.15}, Guess{0.35, 0.15}, Guess{0.1, 0.3}};
  constexpr std::array ratios = {Guess{0.01, 0.7}, Guess{0.25, 0.2}, Guess{0.6, 0.1}};
  for (const auto& [rate, rate_share] : on_rates) {
    for (const auto& [ratio, ratio_share] : ratios) bets_.push_back({rate, rate * ratio, rate_share * ratio_share});
  }
}

void SwitchEvidence::add(bool on, bool failed) {
  for (Bet& bet : bets_) {
    const double if_on = failed ? bet.on_rate : 1 - bet.on_rate;
    const double if_off = failed ? bet.off_rate : 1 - bet.off_rate;
    bet.capital *= 2 * (on ? if_on : if_off) / (if_on + if_off);
  }
}

double SwitchEvidence::value() const {
  double capital = 0;
  for (const Bet& bet : bets_) capital += bet.capital;
  return capital;
}

}  // namespace opvet::stats
