#include "flaky/study.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace opvet::flaky {
namespace {

constexpr int most_surveys = 3;
constexpr int most_attempts = 10;
constexpr int most_passed_over = 6;

/// Enough tries to see the failure 999 times in 1,000, though the rate be overestimated.
int tries_for(double rate) {
  return std::min(1000, static_cast<int>(std::ceil(std::log(0.001) / std::log(1 - 0.6 * rate))));
}

}  // namespace

Study::Study(Lab& lab, Test victim, std::int64_t enough, std::optional<Conditions> clue)
    : lab_(lab),
      trials_(lab, victim),
      explainer_(trials_),
      enough_(enough),
      clue_(std::move(clue)),
      base_(alone(victim, lab.base())),
      schedule_(Schedule::for_test(lab, base_, enough, clue_)),
      conclusion_{.test = victim} {}

bool Study::witness(const Conditions& conditions, const Observation& observation) {
  const std::optional<Conditions> failing = witness_of(trials_.victim, conditions, observation, lab_.traits.ordering);
  if (failing != conditions) trials_.add(conditions, observation);
  if (!failing) return false;
  const Step failure{trials_.victim, true};
  trials_.add(*failing,
              {.steps = {failure, failure}, .messages = observation.messages, .seconds = observation.seconds});
  pending_ = failing;
  if (!conclusion_.failing) conclusion_.failing = failing;
  return true;
}

void Study::step() {
  const double start = lab_.seconds;
  advance();
  seconds_ += lab_.seconds - start;
}

void Study::advance() {
  if (pending_) return follow(*std::exchange(pending_, {}));
  lab_.activity = "trying to make " + lab_.traits.tests[trials_.victim] + " fail";
  if (schedule_.take_turn([&](const Conditions& run, const Observation& seen) { return witness(run, seen); })) return;
  if (!conclusion_.failing) {
    done_ = true;
  } else if (trials_.tally(*conclusion_.failing).failures > 1) {
    follow(Conditions(*conclusion_.failing));
  } else {
    finish();
  }
}

void Study::follow(const Conditions& witness) {
  const int effort = 1 << std::min(attempts_, 2);
  // A rare failure is dear to explain, and some other probe may yet make it common.
  const bool is_choosy = passed_over_ < most_passed_over;
  const std::optional<Conditions> centre = explainer_->simplify(witness, base_, effort, is_choosy ? 0.07 : 0);
  ++(centre || !is_choosy ? attempts_ : passed_over_);
  if (centre) {
    conclusion_.failing = centre;
    if (forks_mislead(*centre)) return;
    conclusion_.diagnosis = explainer_->explain(*centre, effort);
    if (!lab_.moved(Lever::order, *centre) || effort == 4) ++surveys_;
  }
  if (conclusion_.diagnosis || surveys_ >= most_surveys || attempts_ >= most_attempts) finish();
}

/// A fork has imported every test's module, and a process of its own only those that it runs.
bool Study::forks_mislead(const Conditions& failing) {
  if (!lab_.traits.forks || base_.fresh) return false;
  if (failing.fresh) {
    pending_ = failing;
    start_again_without_forks(false);
    return true;
  }
  Conditions fresh = failing;
  fresh.fresh = true;
  const double rate = trials_.rate(failing);
  if (failing.tests.size() > 1 || rate <= 0.5 || trials_.keep_failing(fresh, rate / 2)) return false;
  start_again_without_forks(true);
  return true;
}

void Study::finish() {
  run_replay();
  const bool forked = lab_.traits.forks && !base_.fresh;
  if (forked && conclusion_.diagnosis && !conclusion_.replay->reproduced) return start_again_without_forks(false);
  done_ = true;
}

void Study::run_replay() {
  if (conclusion_.diagnosis) conclusion_.failing = conclusion_.diagnosis->contrast.on;
  const Conditions& failing = *conclusion_.failing;
  lab_.activity = "running the replay of " + lab_.traits.tests[trials_.victim];
  // A few failures in a row do not show that one run is enough, so more are made where they are cheap.
  while (trials_.seconds(failing) < 0.05 && trials_.tally(failing).passes() == 0 &&
         trials_.tally(failing).trials < 20 && !trials_.unusable(failing)) {
    trials_.run(failing);
  }
  const Tally runs = trials_.tally(failing);
  // A race that failed every time may not once the machine's load has changed.
  const bool may_race = conclusion_.diagnosis && moves_threads(conclusion_.diagnosis->lever);
  const bool looks_certain = runs.passes() == 0 && runs.trials > 1 && !may_race;
  if (looks_certain) conclusion_.replay = lab_.runner.replay(failing, trials_.victim, 1);
  if (looks_certain && conclusion_.replay->reproduced) return;
  conclusion_.replay =
      lab_.runner.replay(failing, trials_.victim, tries_for(trials_.rate(failing) / (may_race ? 4 : 1)));
}

void Study::start_again_without_forks(bool discard_failures) {
  base_.fresh = true;
  if (clue_) clue_->fresh = true;
  schedule_ = Schedule::for_test(lab_, base_, enough_, clue_);
  explainer_.emplace(trials_);
  attempts_ = surveys_ = 0;
  conclusion_.diagnosis.reset();
  conclusion_.replay.reset();
  if (!discard_failures) return;
  conclusion_.failing.reset();
  lab_.records[trials_.victim] = {};
}

void Study::wrap_up() {
  if (done_ || !conclusion_.failing) return;
  if (!conclusion_.diagnosis) conclusion_.diagnosis = explainer_->settle_for_lead();
  run_replay();
}

Conclusion Study::conclusion() const {
  Conclusion conclusion = conclusion_;
  conclusion.ruled_out = explainer_->surveyed();
  conclusion.surveyed = surveys_ > 0;
  if (conclusion.failing) {
    conclusion.failing_runs = trials_.tally(*conclusion.failing);
    conclusion.message = trials_.message(*conclusion.failing);
  }
  return conclusion;
}

}  // namespace opvet::flaky
