#pragma once

#include <set>

#include "flaky/shrink.hpp"

namespace opvet::flaky {

/// A confirmed cause.
struct Diagnosis {
  Lever lever;
  Contrast contrast;
  std::vector<Test> culprits;
  Effect effect = Effect::breaks;  ///< Of the culprits.
  bool minimal = true;             ///< Whether each culprit was shown to be needed.
};

/// Looks for the lever that switches one test's failure on and off. Screening runs only suggest a contrast;
/// `Trials::confirm` alone makes it a Diagnosis.
class Explainer {
 public:
  explicit Explainer(Trials& trials) : trials_(trials), lab_(trials.lab) {}

  /// Puts back every lever without which the conditions fail about as often, `base` being where levers rest.
  /// Returns nothing if they do not fail again, or at less than `least_rate`.
  std::optional<Conditions> simplify(Conditions witness, const Conditions& base, int effort, double least_rate);

  /// Moves each lever away from conditions that fail. The runs spent grow with `effort`.
  std::optional<Diagnosis> explain(const Conditions& centre, int effort);

  /// After a Stop: confirms the set of tests that was being narrowed down, if there was one.
  std::optional<Diagnosis> settle_for_lead();

  /// The levers that were moved, to the end of a survey, without effect.
  [[nodiscard]] const std::set<Lever>& surveyed() const { return surveyed_; }

 private:
  /// Above this rate, a failure may well be certain.
  static constexpr double steady_rate = 0.8;

  using Seed = std::optional<std::uint64_t> Conditions::*;

  std::optional<Diagnosis> by_other_tests();
  std::optional<Diagnosis> by_heap();
  std::optional<Diagnosis> by_setting(std::optional<int> Conditions::* field, const std::vector<Setting>& settings);
  std::optional<Diagnosis> by_randomness();
  std::optional<Diagnosis> by_seed(Seed field, Lever lever);
  std::optional<Diagnosis> by_second_run();
  std::optional<Diagnosis> by_order();

  std::optional<Diagnosis> find_culprits(Conditions among, Effect effect);
  std::optional<Diagnosis> confirm_culprits(const Conditions& among, Effect effect);
  Diagnosis unless_memory(const Diagnosis& order);
  std::optional<Conditions> find_steady_seed(Seed field, bool failing);
  [[nodiscard]] std::vector<Conditions> other_orders();

  /// Runs the conditions enough to compare them with the centre. Returns whether the victim ran.
  bool screen(const Conditions& conditions);
  [[nodiscard]] bool promising(const Conditions& on, const Conditions& off) const;
  std::optional<Diagnosis> confirm(Lever lever, Conditions on, Conditions off);
  void announce(std::string_view what);

  Trials& trials_;
  Lab& lab_;
  Conditions centre_;
  int effort_ = 1;
  std::set<Lever> surveyed_;
  std::optional<std::pair<Conditions, Effect>> lead_;
};

}  // namespace opvet::flaky
