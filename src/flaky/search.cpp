#include "flaky/search.hpp"

#include <algorithm>

#include "flaky/findings.hpp"
#include "flaky/study.hpp"

namespace opvet::flaky {
namespace {

/// The clue as it bears on one test: nothing after it can have made it fail.
std::optional<Conditions> clue_for(Test test, std::optional<Conditions> clue, Ordering ordering) {
  if (!clue) return {};
  const auto position = std::ranges::find(clue->tests, test);
  if (position == clue->tests.end())
    clue->tests.push_back(test);
  else if (ordering == Ordering::exact)
    clue->tests.erase(position + 1, clue->tests.end());
  return clue;
}

class Search {
 public:
  Search(Runner& runner, const Question& question)
      : lab_(runner, question.seed, question.progress), question_(question), clue_(question.clue) {
    if (clue_ && !clue_->hash_seed) clue_->hash_seed = lab_.base().hash_seed;
    lab_.blame_lone_test = !question.victims.empty();
    if (question.victims.empty()) hunt_ = Schedule::for_suite(lab_, question.enough, clue_);
    for (const Test test : question.victims) study_of(test);
  }

  Report run() {
    Outcome outcome;
    try {
      while (step()) {
      }
      replay_outside_failure();
    } catch (const Stop& stop) {
      outcome.stop = stop;
      if (!stop.interrupted) wrap_up(*outcome.stop);
    }
    for (const auto& [test, study] : studies_) outcome.conclusions.push_back(study.conclusion());
    outcome.outside = outside_;
    return write_report(lab_, question_, outcome);
  }

 private:
  Study& study_of(Test test) {
    return studies_.try_emplace(test, lab_, test, question_.enough, clue_for(test, clue_, lab_.traits.ordering))
        .first->second;
  }

  /// Advances whatever has had the least time. Returns false when nothing is left to do.
  bool step() {
    Study* next = nullptr;
    for (auto& [test, study] : studies_) {
      if (!study.done() && (next == nullptr || study.seconds() < next->seconds())) next = &study;
    }
    // A failure in hand is worth more than the chance of another.
    if (next != nullptr && (!hunt_ || next->seconds() < 10 * hunt_seconds_)) {
      next->step();
    } else if (hunt_) {
      hunt();
    }
    return next != nullptr || hunt_ || std::ranges::any_of(studies_, [](auto& entry) { return !entry.second.done(); });
  }

  void hunt() {
    lab_.activity = "hunting for flaky tests";
    const double start = lab_.seconds;
    const bool goes_on = hunt_->take_turn([&](const Conditions& conditions, const Observation& observation) {
      if (!observation.outside_failure.empty()) {
        if (!outside_) outside_ = {.conditions = conditions, .message = observation.outside_failure};
        ++outside_->failures;
      }
      bool found = false;
      for (const auto& [test, message] : observation.messages) {
        if (!studies_.contains(test)) found = study_of(test).witness(conditions, observation);
      }
      return found;
    });
    hunt_seconds_ += lab_.seconds - start;
    if (!goes_on || std::ssize(studies_) >= lab_.traits.enabled) hunt_.reset();
  }

  void replay_outside_failure() {
    if (!outside_) return;
    const int tries =
        outside_->failures == lab_.run_count ? 1 : std::min<int>(1000, 5 * lab_.run_count / outside_->failures);
    outside_->replay = lab_.runner.replay(outside_->conditions, {}, tries);
  }

  void wrap_up(Stop& stop) {
    lab_.runner.wrap_up();
    try {
      for (auto& [test, study] : studies_) study.wrap_up();
      replay_outside_failure();
    } catch (const Stop& last) {
      stop = last;
    }
  }

  Lab lab_;
  const Question& question_;
  std::optional<Conditions> clue_;
  std::optional<Schedule> hunt_;
  double hunt_seconds_ = 0;
  std::map<Test, Study> studies_;
  std::optional<OutsideFailure> outside_;
};

}  // namespace

Report investigate(Runner& runner, const Question& question) { return Search(runner, question).run(); }

}  // namespace opvet::flaky
