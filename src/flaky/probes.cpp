#include "flaky/probes.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace opvet::flaky {
namespace {

/// For this long the first sweep has nearly all the time. A longer one must not keep the other levers waiting.
constexpr double headstart_seconds = 20;

/// In a new random order, as far as the runner allows; under Ordering::exact, with `last` last.
Conditions shuffle(Lab& lab, Conditions conditions, std::optional<Test> last) {
  if (lab.traits.ordering == Ordering::exact) {
    std::ranges::shuffle(conditions.tests, lab.random);
    if (last) std::iter_swap(std::ranges::find(conditions.tests, *last), conditions.tests.end() - 1);
  } else if (lab.traits.ordering == Ordering::seeded) {
    conditions.shuffled = true;
    conditions.seed = lab.new_seed();
  }
  return conditions;
}

}  // namespace

void Schedule::add_levers(const std::function<Conditions()>& start, std::int64_t enough) {
  Lab& lab = *lab_;
  const auto add = [&](auto change, double weight = 1) {
    const auto next = [start, change] {
      Conditions conditions = start();
      change(conditions);
      return conditions;
    };
    probes_.push_back({next, enough, weight, lab.traits.start_seconds / weight});
  };
  add([](Conditions& c) { c.heap = Heap::poisoned_high; }, 2);
  add([](Conditions& c) { c.heap = Heap::poisoned_low; });
  if (lab.traits.can_repeat) add([](Conditions& c) { c.twice = true; }, 2);
  if (lab.traits.forks) probes_.back().due = 0;  // It needs no new process.
  if (lab.traits.has_hash_seed)
    add([&lab](Conditions& c) { c.hash_seed = lab.new_seed(), c.fresh = lab.traits.forks; }, 4);
  for (int i = 0; i < std::ssize(lab.traits.threads); ++i) add([i](Conditions& c) { c.threads = i; });
  for (int i = 0; i < std::ssize(lab.traits.isas); ++i) {
    if (!lab.traits.isas[i].emulated) add([i](Conditions& c) { c.isa = i; });
  }
}

Schedule Schedule::for_suite(Lab& lab, std::int64_t enough, const std::optional<Conditions>& clue) {
  Schedule schedule(lab);
  std::vector<Probe>& probes = schedule.probes_;
  const auto declared = [&lab] { return with(lab.base(), &Conditions::tests, lab.usable_tests()); };
  const auto reversed = [declared] {
    Conditions conditions = declared();
    std::ranges::reverse(conditions.tests);
    return conditions;
  };
  const auto one_by_one = [&lab, turn = 0]() mutable { return alone(turn++ % lab.traits.enabled, lab.base()); };
  if (clue) probes.push_back({[clue] { return *clue; }, enough, 4});
  probes.push_back({declared, enough, 2});
  if (lab.traits.enabled > 1 && lab.traits.ordering != Ordering::none) {
    if (lab.traits.ordering == Ordering::exact) probes.push_back({reversed, enough, 2});
    probes.push_back({[&lab, declared] { return shuffle(lab, declared(), {}); }, 4 * enough, 6});
    probes.push_back({one_by_one, std::max<std::int64_t>(enough, lab.traits.enabled), 2});
  }
  // A run of the whole suite is dear, so every other one that moves a lever also tries a new order, twice.
  const auto varied = [&lab, declared] {
    if (lab.random() % 2 == 0) return declared();
    return with(shuffle(lab, declared(), {}), &Conditions::twice, lab.traits.can_repeat);
  };
  schedule.add_levers(varied, enough);
  return schedule;
}

Schedule Schedule::for_test(Lab& lab, const Conditions& base, std::int64_t enough,
                            const std::optional<Conditions>& clue) {
  Schedule schedule(lab);
  std::vector<Probe>& probes = schedule.probes_;
  const Test victim = base.tests[0];
  const Ordering ordering = lab.traits.ordering;
  if (clue) probes.push_back({[clue] { return *clue; }, 2 * enough, 25});
  probes.push_back({[base] { return base; }, 2 * enough, 2});
  if (lab.traits.has_seed) {
    const auto seeded = [&lab, base] { return with(base, &Conditions::seed, lab.new_seed()); };
    probes.push_back({seeded, enough, 1, lab.traits.start_seconds / 4});
  }
  schedule.add_levers([base] { return base; }, enough);

  const std::vector<Test> others = lab.usable_tests(victim);
  if (others.empty()) return schedule;
  const auto all = [&lab, base, victim] {
    Conditions conditions = with(base, &Conditions::tests, lab.usable_tests(victim));
    conditions.tests.insert(std::ranges::lower_bound(conditions.tests, victim), victim);
    return conditions;
  };
  const auto declared = [all, victim, ordering] {
    Conditions conditions = all();
    if (ordering != Ordering::none) std::erase_if(conditions.tests, [&](Test test) { return test > victim; });
    return conditions;
  };
  const auto shuffled = [&lab, all, victim] { return shuffle(lab, all(), victim); };
  const auto poisoned = [shuffled] { return with(shuffled(), &Conditions::heap, Heap::poisoned_high); };
  // For a polluter after which most other tests clean up.
  const auto in_pairs = [&lab, base, others, victim, turn = std::size_t{0}]() mutable {
    Conditions pair = with(base, &Conditions::tests, std::vector{others[turn++ % others.size()], victim});
    pair.twice = lab.traits.ordering == Ordering::seeded && lab.traits.can_repeat && pair.tests[0] > victim;
    return lab.traits.can_repeat ? pair : shuffle(lab, pair, victim);
  };
  std::vector<Probe>& whole = ordering == Ordering::exact ? schedule.after_sweep_ : probes;
  whole.push_back({declared, enough, 6});
  if (ordering == Ordering::none) return schedule;
  whole.push_back({shuffled, 4 * enough, 10});
  whole.push_back({poisoned, enough, 1});
  whole.push_back({in_pairs, std::max(enough, std::ssize(others)), 3});
  if (ordering == Ordering::exact) {
    schedule.sweep_ = std::make_shared<Sweep>(lab, base);
    const auto block = [sweep = schedule.sweep_] { return sweep->next(); };
    schedule.after_sweep_.push_back({block, 4 * enough, 6});
    probes.push_back({block, std::numeric_limits<std::int64_t>::max(), 400});
  }
  return schedule;
}

bool Schedule::take_turn(const Listener& listener) {
  if (!after_sweep_.empty() && sweep_->seconds() > headstart_seconds) probes_.back().weight = 20;
  if (!after_sweep_.empty() && sweep_->covered_all()) {
    for (Probe& probe : after_sweep_) probe.due = probes_.back().due;
    probes_.pop_back();
    std::ranges::move(std::exchange(after_sweep_, {}), std::back_inserter(probes_));
  }
  std::erase_if(probes_, [](const Probe& probe) { return probe.wanted_runs <= 0; });
  if (probes_.empty()) return false;
  Probe& probe = *std::ranges::min_element(probes_, {}, &Probe::due);
  // A first run that had to start a process to fork from is followed by as many quick ones as take that long.
  double first = 0;
  for (double spent = 0; probe.wanted_runs > 0;) {
    std::vector<Conditions> runs(lab_->traits.jobs);
    std::ranges::generate(runs, std::ref(probe.next));
    if (std::ranges::any_of(runs, [](const Conditions& run) { return run.tests.empty(); })) probe.wanted_runs = 0;
    if (probe.wanted_runs == 0) break;
    const std::vector<Observation> observations = lab_->run(runs);
    bool ends_turn = !lab_->traits.forks || runs[0].fresh;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (sweep_) sweep_->learn(runs[i], observations[i]);
      ends_turn = listener(runs[i], observations[i]) || ends_turn;
      probe.due += observations[i].seconds / probe.weight;
      --probe.wanted_runs;
    }
    if (spent == 0) first = observations[0].seconds - observations[0].test_seconds;
    spent += observations[0].seconds;
    if (ends_turn || spent >= 2 * first) break;
  }
  return true;
}

}  // namespace opvet::flaky
