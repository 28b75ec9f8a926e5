#include <algorithm>
#include <utility>

#include "flaky/explain.hpp"

namespace opvet::flaky {

std::optional<Diagnosis> Explainer::by_other_tests() {
  // Where tests only leave dirty memory behind, narrowing them down is erratic, and needless.
  const bool is_easy = centre_.tests.size() < 100 && trials_.tally(centre_).passes() == 0;
  if (!is_easy && !trials_.keep_failing(with(centre_, &Conditions::heap, Heap::zeroed), trials_.rate(centre_))) {
    if (auto diagnosis = by_heap()) return diagnosis;
  }
  return find_culprits(centre_, Effect::breaks);
}

std::optional<Diagnosis> Explainer::by_second_run() {
  const Conditions on = with(centre_, &Conditions::twice, true);
  const Conditions off = with(centre_, &Conditions::twice, false);
  if (!lab_.traits.can_repeat || !screen(on) || !screen(off)) return {};
  std::optional<Diagnosis> diagnosis = promising(on, off) ? confirm(Lever::second_run, on, off) : std::nullopt;
  surveyed_.insert(Lever::second_run);
  if (!diagnosis) return {};
  diagnosis->culprits = {trials_.victim};
  return unless_memory(*diagnosis);
}

std::vector<Conditions> Explainer::other_orders() {
  const Test victim = trials_.victim;
  std::vector<Test> others = lab_.usable_tests(victim);
  if (others.empty() || lab_.traits.ordering == Ordering::none) return {};
  std::vector<Conditions> orders;
  const auto add = [&](std::vector<Test> tests) {
    tests.push_back(victim);
    orders.push_back(with(centre_, &Conditions::tests, tests));
  };
  if (others[0] < victim) add({others.begin(), std::ranges::lower_bound(others, victim)});
  if (others.back() > victim && lab_.traits.ordering == Ordering::exact) add(others);
  for (int i = 0; i < (trials_.rate(centre_) > steady_rate ? 3 : 1) * effort_; ++i) {
    if (lab_.traits.ordering == Ordering::exact) std::ranges::shuffle(others, lab_.random);
    add(others);
    if (lab_.traits.ordering == Ordering::exact) continue;
    orders.back().shuffled = true;
    orders.back().seed = lab_.new_seed();
  }
  return orders;
}

std::optional<Diagnosis> Explainer::by_order() {
  if (lab_.moved(Lever::order, centre_)) return {};
  announce("running other tests before");
  bool tried = false;
  for (const Conditions& order : other_orders()) {
    const bool is_steady = trials_.tally(centre_).passes() == 0;
    if (is_steady && trials_.sample(order, 1, 1).failures > 0) tried = true;
    if ((is_steady && trials_.tally(order).passes() == 0) || !screen(order)) continue;
    tried = true;
    // A seed that orders the tests may also feed this one's random numbers.
    const Conditions lone = alone(trials_.victim, order);
    if ((!promising(centre_, order) && !promising(order, centre_)) || !screen(lone)) continue;
    const Effect effect = trials_.rate(order) > trials_.rate(lone) ? Effect::breaks : Effect::mends;
    if (auto diagnosis = find_culprits(order, effect)) return diagnosis;
  }
  if (tried) surveyed_.insert(Lever::order);
  return {};
}

std::optional<Diagnosis> Explainer::find_culprits(Conditions among, Effect effect) {
  lead_.emplace(std::move(among), effect);
  const bool shrunk = shrink(trials_, lead_->first, effect);
  among = std::exchange(lead_, {})->first;
  if (!shrunk) return {};
  if ((among.shuffled || among.twice) && effect == Effect::breaks) {
    Conditions plain = with(with(among, &Conditions::shuffled, false), &Conditions::twice, false);
    if (among.shuffled) plain.seed.reset();
    std::stable_partition(plain.tests.begin(), plain.tests.end(), [&](Test test) { return test != trials_.victim; });
    if (trials_.keep_failing(plain, trials_.rate(among))) among = plain;
  }
  std::optional<Diagnosis> diagnosis = confirm_culprits(among, effect);
  return diagnosis ? std::optional(unless_memory(*diagnosis)) : std::nullopt;
}

/// Culprits may do no more than leave dirty memory: in the heap, or in a pool that was cut from it.
Diagnosis Explainer::unless_memory(const Diagnosis& order) {
  const auto& [on, off, on_runs, off_runs] = order.contrast;
  const double rate = trials_.rate(on);
  const bool may_be_memory = !trials_.keep_failing(with(on, &Conditions::heap, Heap::zeroed), rate) ||
                             trials_.keep_failing(with(off, &Conditions::heap, Heap::poisoned_high), rate / 2);
  if (!may_be_memory) return order;
  centre_ = on;
  effort_ = 4;
  return by_heap().value_or(order);
}

std::optional<Diagnosis> Explainer::confirm_culprits(const Conditions& among, Effect effect) {
  const Conditions lone = alone(trials_.victim, among);
  auto diagnosis = effect == Effect::breaks ? confirm(Lever::order, among, lone) : confirm(Lever::order, lone, among);
  if (!diagnosis) return {};
  diagnosis->culprits = among.tests;
  std::erase(diagnosis->culprits, trials_.victim);
  diagnosis->effect = effect;
  return diagnosis;
}

std::optional<Diagnosis> Explainer::settle_for_lead() {
  std::optional<Diagnosis> diagnosis = lead_ ? confirm_culprits(lead_->first, lead_->second) : std::nullopt;
  if (diagnosis) diagnosis->minimal = false;
  return diagnosis;
}

}  // namespace opvet::flaky
