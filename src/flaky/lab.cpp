#include "flaky/lab.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace opvet::flaky {

Lab::Lab(Runner& runner, std::uint64_t seed, std::function<void(std::string_view)> progress)
    : runner(runner),
      traits(runner.traits()),
      random(seed),
      records(traits.tests.size()),
      progress_(std::move(progress)),
      fatal_runs_(traits.tests.size()) {}

std::vector<Observation> Lab::run(std::span<const Conditions> runs) {
  if (progress_) progress_(count_of(run_count, "run") + "; " + activity);
  std::vector<Observation> observations = runner.run(runs);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    Observation& seen = observations[i];
    if (blame_lone_test && runs[i].tests.size() == 1 && !seen.outside_failure.empty()) {
      seen.steps = {{runs[i].tests[0], true}};
      seen.messages[runs[i].tests[0]] = std::exchange(seen.outside_failure, {});
    }
    count(runs[i], seen);
  }
  return observations;
}

void Lab::count(const Conditions& conditions, const Observation& observation) {
  ++run_count;
  if (observation.steps.empty() && !observation.outside_failure.empty()) ++nameless_failures;
  seconds += observation.seconds;
  std::vector<Lever> levers;
  std::ranges::copy_if(all_levers, std::back_inserter(levers), [&](Lever lever) { return moved(lever, conditions); });
  std::vector<bool> counted(records.size());
  for (const Step& step : observation.steps) {
    if (counted[step.test]) continue;
    counted[step.test] = true;
    const Tally one{.failures = observation.messages.contains(step.test) ? 1 : 0, .trials = 1};
    records[step.test].total += one;
    records[step.test].streak = one.failures > 0 ? records[step.test].streak + 1 : 0;
    for (const Lever lever : levers) records[step.test].by_lever[static_cast<int>(lever)] += one;
    fatal_runs_[step.test] = observation.fatal == step.test ? fatal_runs_[step.test] + 1 : 0;
  }
}

Conditions Lab::base() const { return {.hash_seed = traits.forks ? std::optional(base_hash_seed) : std::nullopt}; }

bool Lab::moved(Lever lever, const Conditions& conditions) const {
  switch (lever) {
    case Lever::order:
      return traits.ordering != Ordering::none && conditions.tests.size() > 1;
    case Lever::second_run:
      return conditions.twice;
    case Lever::heap:
      return conditions.heap != Heap::natural;
    case Lever::instruction_set:
      return conditions.isa.has_value();
    case Lever::seed:
      return conditions.seed.has_value();
    case Lever::hash_seed:
      return conditions.hash_seed != base().hash_seed;
    default:
      return conditions.threads && traits.threads[*conditions.threads].lever == lever;
  }
}

std::vector<Test> Lab::usable_tests(std::optional<Test> left_out) const {
  std::vector<Test> tests;
  for (Test test = 0; test < traits.enabled; ++test) {
    if (test != left_out && fatal_runs_[test] < 3) tests.push_back(test);
  }
  return tests;
}

std::optional<Conditions> witness_of(Test test, Conditions conditions, const Observation& observation,
                                     Ordering ordering) {
  const std::vector<Step>& steps = observation.steps;
  const auto failure = std::ranges::find_if(steps, [&](Step step) { return step.test == test && step.failed; });
  if (failure == steps.end()) return {};
  const bool ran_before = std::any_of(steps.begin(), failure, [&](Step step) { return step.test == test; });
  if (ordering == Ordering::none || (conditions.twice && ran_before)) return conditions;
  // Skipped tests are missing from the steps, but may have done harm before they skipped.
  const bool is_exact = ordering == Ordering::exact;
  std::vector<Test>& tests = conditions.tests;
  if (is_exact) tests.erase(std::ranges::find(tests, test) + 1, tests.end());
  std::vector<Test> later;
  for (auto step = failure + 1; !is_exact && !conditions.twice && step != steps.end(); ++step)
    later.push_back(step->test);
  std::ranges::sort(later);
  std::erase_if(tests, [&](Test other) { return other != test && std::ranges::binary_search(later, other); });
  conditions.twice = false;
  return tests.size() == 1 ? alone(test, conditions) : conditions;
}

Conditions alone(Test test, Conditions conditions) {
  conditions.tests = {test};
  conditions.shuffled = false;
  return conditions;
}

}  // namespace opvet::flaky
