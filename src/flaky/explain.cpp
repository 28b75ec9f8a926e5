#include "flaky/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace opvet::flaky {

std::optional<Conditions> Explainer::simplify(Conditions witness, const Conditions& base, int effort,
                                              double least_rate) {
  announce("repeating a failure of");
  const auto measure = [&](const Conditions& conditions) {
    trials_.sample(conditions, 2, 2);
    return trials_.tally(conditions).passes() == 0 ? trials_.tally(conditions)
                                                   : trials_.sample(conditions, 2 + effort, 40 * effort);
  };
  // One run alone costs little beside the many that a witness may need.
  for (const Conditions& guess : std::set{base, with(base, &Conditions::twice, witness.twice)}) {
    if (trials_.run(guess).failures == 0) continue;
    witness = guess;
    break;
  }
  if (const Conditions lone = alone(trials_.victim, witness); trials_.sample(lone, 1, 1).failures > 0) witness = lone;
  if (measure(witness).failures < 2 || trials_.rate(witness) < least_rate) return {};
  const auto prefer = [&](const Conditions& simpler) {
    if (simpler == witness || !trials_.keep_failing(simpler, trials_.rate(witness))) return;
    witness = simpler;
    measure(witness);
  };
  // Blaming other tests by mistake is costly, so the victim gets as long alone as a run among them takes.
  const Conditions lone = alone(trials_.victim, witness);
  trials_.sample(lone, 3, std::min(40.0, trials_.seconds(witness) / trials_.seconds(lone)));
  prefer(lone);
  prefer(with(witness, &Conditions::twice, false));
  prefer(with(witness, &Conditions::heap, base.heap));
  prefer(with(witness, &Conditions::threads, base.threads));
  prefer(with(witness, &Conditions::isa, base.isa));
  if (!witness.shuffled) prefer(with(witness, &Conditions::seed, base.seed));
  prefer(with(witness, &Conditions::hash_seed, base.hash_seed));
  prefer(with(witness, &Conditions::fresh, base.fresh));
  return witness;
}

std::optional<Diagnosis> Explainer::explain(const Conditions& centre, int effort) {
  centre_ = centre;
  effort_ = effort;
  if (lab_.moved(Lever::order, centre)) {
    if (auto diagnosis = by_other_tests()) return diagnosis;
    if (const Conditions lone = alone(trials_.victim, centre); trials_.tally(lone).failures > 0)
      return explain(lone, effort);
    if (effort < 4) return {};  // The other levers cost a whole suite a run, and a new try is likelier to work.
    centre_ = centre;
  }
  trials_.sample(centre_, 3 * effort, 100 * effort);
  const auto threads = [&] { return by_setting(&Conditions::threads, lab_.traits.threads); };
  const auto isa = [&] { return by_setting(&Conditions::isa, lab_.traits.isas); };
  // Seeds come first, since they need no new process, and since other tests draw from the generators too. Whatever
  // shifts timing can move a race, so races come before the rest; only the heap's two sides take equally long.
  std::vector<std::pair<bool, std::function<std::optional<Diagnosis>()>>> surveys = {
      {lab_.moved(Lever::seed, centre), [&] { return by_randomness(); }},
      {centre.heap != Heap::natural, [&] { return by_heap(); }},
      {centre.threads.has_value(), threads},
      {centre.isa.has_value(), isa},
      {centre.twice, [&] { return by_second_run(); }},
      {lab_.moved(Lever::hash_seed, centre), [&] { return by_seed(&Conditions::hash_seed, Lever::hash_seed); }},
      {false, [&] { return by_order(); }}};
  std::stable_partition(surveys.begin(), surveys.end(),
                        [](const auto& survey) { return survey.first; });  // Those that it needs.
  for (const auto& [needed, survey] : surveys) {
    if (auto diagnosis = survey()) return diagnosis;
  }
  return {};
}

std::optional<Diagnosis> Explainer::by_heap() {
  announce("poisoning the heap of");
  std::vector<Conditions> companies = {with(alone(trials_.victim, centre_), &Conditions::twice, false)};
  if (companies[0] != centre_) companies.push_back(centre_);
  for (const Conditions& company : companies) {
    for (const Heap poison : {Heap::poisoned_high, Heap::poisoned_low}) {
      Conditions on = with(company, &Conditions::heap, poison);
      const Conditions off = with(company, &Conditions::heap, Heap::zeroed);
      if (!screen(on) || !screen(off)) continue;
      surveyed_.insert(Lever::heap);
      if (!promising(on, off)) continue;
      if (lab_.moved(Lever::order, on)) shrink(trials_, on, Effect::breaks);
      if (auto diagnosis = confirm(Lever::heap, on, with(on, &Conditions::heap, Heap::zeroed))) return diagnosis;
    }
  }
  return {};
}

std::optional<Diagnosis> Explainer::by_setting(std::optional<int> Conditions::* field,
                                               const std::vector<Setting>& settings) {
  if (settings.empty()) return {};
  announce(field == &Conditions::isa ? "capping the instruction set of" : "varying the threads of");
  std::vector<Conditions> arms = {with(centre_, field, std::nullopt)};
  screen(arms[0]);
  for (int i = 0; i < std::ssize(settings); ++i) {
    // An emulator changes timing so much that it could hide any failure that is not certain.
    if (settings[i].emulated && centre_.*field != i && trials_.rate(centre_) < steady_rate) continue;
    if (screen(with(centre_, field, i))) arms.push_back(with(centre_, field, i));
  }
  const auto rate = [&](const Conditions& arm) { return trials_.tally(arm).rate(); };
  const Conditions& on = *std::ranges::max_element(arms, {}, rate);
  const Conditions& off = *std::ranges::min_element(arms, {}, rate);
  if (promising(on, off)) {
    if (auto diagnosis = confirm(settings[*(on.*field ? on.*field : off.*field)].lever, on, off)) return diagnosis;
  }
  for (const Conditions& arm : arms) {
    if (arm.*field) surveyed_.insert(settings[*(arm.*field)].lever);
  }
  return {};
}

/// Random inputs may be only what exposes a fault that another lever switches off for every seed.
std::optional<Diagnosis> Explainer::by_randomness() {
  std::optional<Diagnosis> seed = by_seed(&Conditions::seed, Lever::seed);
  if (!seed) return {};
  Conditions calm = with(seed->contrast.on, &Conditions::heap, Heap::zeroed);
  if (!lab_.traits.threads.empty()) calm.threads = 0;
  for (int i = 0; i < std::ssize(lab_.traits.isas); ++i) {
    if (!lab_.traits.isas[i].emulated) calm.isa = i;
  }
  if (trials_.keep_failing(calm, steady_rate)) return seed;
  centre_.seed.reset();
  effort_ = 4;
  trials_.sample(centre_, 3 * effort_, 100 * effort_);
  std::optional<Diagnosis> fault = by_heap();
  if (!fault) fault = by_setting(&Conditions::threads, lab_.traits.threads);
  if (!fault) fault = by_setting(&Conditions::isa, lab_.traits.isas);
  return fault ? fault : seed;
}

std::optional<Diagnosis> Explainer::by_seed(Seed field, Lever lever) {
  if (!(lever == Lever::seed ? lab_.traits.has_seed && !centre_.shuffled : lab_.traits.has_hash_seed)) return {};
  announce("varying the seeds of");
  const std::optional<Conditions> on = centre_.*field ? centre_ : find_steady_seed(field, true);
  std::optional<Conditions> off;
  if (on && trials_.rate(*on) > steady_rate) {
    off = find_steady_seed(field, false);
  } else if (on) {  // It both fails and passes under one seed, yet another might still stop it.
    off = with(*on, field, lab_.new_seed());
    if (!screen(*off) || !promising(*on, *off)) off.reset();
  }
  if (auto diagnosis = off ? confirm(lever, *on, *off) : std::nullopt) return diagnosis;
  if (lab_.records[trials_.victim][lever].trials > 0) surveyed_.insert(lever);
  return {};
}

std::optional<Conditions> Explainer::find_steady_seed(Seed field, bool failing) {
  const auto as_wanted = [&](Tally runs) { return runs.trials > 0 && (failing ? runs.passes() : runs.failures) == 0; };
  const double tries = failing ? 4 * effort_ / trials_.rate(centre_) : 8 * effort_;
  for (int i = 0, unsteady = 0; i < tries && unsteady < 2 * effort_; ++i) {
    Conditions seeded = with(centre_, field, lab_.new_seed());
    const Conditions once = with(seeded, &Conditions::fresh, seeded.fresh || field == &Conditions::hash_seed);
    if (!as_wanted(trials_.run(once))) continue;
    while (trials_.tally(seeded).trials < 4 && as_wanted(trials_.run(seeded))) {
    }
    if (as_wanted(trials_.tally(seeded))) return seeded;
    ++unsteady;
  }
  return {};
}

bool Explainer::screen(const Conditions& conditions) {
  const int failures = 3 * effort_;
  return trials_.sample(conditions, failures, failures / trials_.rate(centre_)).trials > 0;
}

bool Explainer::promising(const Conditions& on, const Conditions& off) const {
  return stats::fisher_p(trials_.tally(on), trials_.tally(off)) <= 0.06;
}

std::optional<Diagnosis> Explainer::confirm(Lever lever, Conditions on, Conditions off) {
  announce("confirming a cause for");
  std::optional<Contrast> contrast = trials_.confirm(on, off, effort_);
  // Forks of one process share what it drew at its start, such as addresses. Where each side has a process of its own
  // and always ends alike, that may be one run counted many times.
  const bool shares_process = lever == Lever::order || lever == Lever::second_run || lever == Lever::seed;
  if (contrast && contrast->on_runs.passes() == 0 && lab_.traits.forks && !shares_process && !on.fresh) {
    on.fresh = off.fresh = true;
    contrast = trials_.confirm(on, off, effort_);
  }
  if (!contrast) return {};
  // Any lever can shift the odds of a race a little, so only threads are named for less than switching it off.
  if (!moves_threads(lever) && contrast->off_runs.rate() > contrast->on_runs.rate() / 3) return {};
  return Diagnosis{lever, std::move(*contrast)};
}

void Explainer::announce(std::string_view what) {
  lab_.activity = fmt::format("{} {}", what, lab_.traits.tests[trials_.victim]);
}

}  // namespace opvet::flaky
