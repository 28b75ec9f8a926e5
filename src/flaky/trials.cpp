#include "flaky/trials.hpp"

#include <algorithm>
#include <cmath>

#include "stats/switch_evidence.hpp"

namespace opvet::flaky {

Tally Trials::add(const Conditions& conditions, const Observation& observation) {
  Entry& entry = entries_[conditions];
  entry.seconds = observation.seconds;
  std::vector<bool> tries;
  for (const Step& step : observation.steps) {
    if (step.test == victim) tries.push_back(step.failed);
  }
  if (tries.size() < (conditions.twice ? 2U : 1U)) {
    ++entry.misses;
    return {};
  }
  const Tally one{.failures = tries.back() ? 1 : 0, .trials = 1};
  if (tries.back()) entry.message = observation.messages.at(victim);
  entry.misses = 0;
  entry.tally += one;
  return one;
}

Tally Trials::run(const Conditions& conditions) {
  Tally runs;
  for (const Observation& seen : lab.run(std::vector(lab.traits.jobs, conditions))) runs += add(conditions, seen);
  return runs;
}

Tally Trials::sample(const Conditions& conditions, std::int64_t failures, double runs) {
  while (tally(conditions).failures < failures && tally(conditions).trials < runs && !unusable(conditions))
    run(conditions);
  return tally(conditions);
}

bool Trials::keep_failing(const Conditions& conditions, double rate) {
  rate = std::min(rate, 0.9);
  while (!unusable(conditions)) {
    const double odds = log_odds(tally(conditions), rate, rate / 10);
    if (odds >= std::log(8)) return true;
    if (odds <= -std::log(20)) break;
    run(conditions);
  }
  return false;
}

std::optional<Contrast> Trials::confirm(const Conditions& on, const Conditions& off, int effort) {
  constexpr double proof = 1000;
  constexpr int least_runs = 5;
  Contrast contrast{on, off};
  stats::SwitchEvidence evidence;
  const double most_runs = 60 * (effort + 1) / std::max(rate(on), 0.01);
  while (evidence.value() < proof || std::min(contrast.on_runs.trials, contrast.off_runs.trials) < least_runs) {
    const Tally both = contrast.on_runs + contrast.off_runs;
    const bool hopeless = evidence.value() < 0.03 || both.failures > 30 * (effort + 1) || both.trials > most_runs;
    if (hopeless || unusable(on) || unusable(off)) return {};
    std::vector<Conditions> runs(lab.traits.jobs);
    for (Conditions& side : runs) side = lab.random() % 2 == 0 ? on : off;
    const std::vector<Observation> observations = lab.run(runs);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const Tally one = add(runs[i], observations[i]);
      (runs[i] == on ? contrast.on_runs : contrast.off_runs) += one;
      if (one.trials > 0) evidence.add(runs[i] == on, one.failures > 0);
    }
  }
  return contrast;
}

double Trials::rate(const Conditions& conditions) const {
  const Tally runs = tally(conditions);
  return (runs.failures + 0.5) / (runs.trials + 1);
}

const Trials::Entry& Trials::entry(const Conditions& conditions) const {
  static const Entry none;
  const auto found = entries_.find(conditions);
  return found == entries_.end() ? none : found->second;
}

double log_odds(Tally tally, double rate, double other_rate) {
  return tally.failures * std::log(rate / other_rate) + tally.passes() * std::log((1 - rate) / (1 - other_rate));
}

}  // namespace opvet::flaky
