#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

#include "flaky/search.hpp"

/// A suite with a planted fault, and no processes: the search's accuracy can be measured over thousands of trials.
namespace opvet::flaky::simulation {

/// What the victim can depend on when it runs.
struct Moment {
  const Conditions& conditions;
  const std::vector<int>& last_ran;  ///< By test: its latest position in this run, or -1.
  std::uint64_t seed;
  std::uint64_t hash_seed;
  std::uint64_t addresses;  ///< Drawn once for a process, and shared by its forks.

  [[nodiscard]] bool after(Test test) const { return last_ran[test] >= 0; }
};

struct World {
  Ordering ordering = Ordering::exact;  ///< `exact` is like pytest, and `seeded` like GoogleTest.
  int tests = 100;
  Test victim = 0;
  std::function<double(const Moment&)> failure_chance;
  double budget = 300;
  int jobs = 1;
};

/// A number in [0, 1) that is a function of its arguments.
inline double hashed(std::uint64_t a, std::uint64_t b) {
  std::uint64_t x = a * 0x9e3779b97f4a7c15 + b;
  for (int round = 0; round < 3; ++round) x = (x ^ (x >> 31)) * 0xd6e8feb86659fd93;
  return static_cast<double>(x >> 11) * 0x1p-53;
}

class SimulatedRunner : public Runner {
 public:
  SimulatedRunner(World world, std::uint64_t seed) : world_(std::move(world)), random_(seed), salt_(random_()) {
    const bool is_pytest = world_.ordering == Ordering::exact;
    traits_ = {.enabled = world_.tests,
               .ordering = world_.ordering,
               .can_repeat = world_.ordering != Ordering::none,
               .has_seed = world_.ordering != Ordering::none,
               .has_hash_seed = is_pytest,
               .forks = is_pytest,
               .threads = {{Lever::thread_count, "with 1 thread"},
                           {Lever::thread_count, "with 3 threads"},
                           {Lever::thread_count, "with 8 threads"},
                           {Lever::cores, "on 1 core"},
                           {Lever::load, "under load"}},
               .isas = {{Lever::instruction_set, "capped at AVX2"}, {Lever::instruction_set, "capped at SSE4"}},
               .start_seconds = is_pytest ? 0.4 : 0.005,
               .jobs = world_.jobs};
    for (int i = 0; i < world_.tests; ++i) traits_.tests.push_back("test_" + std::to_string(i));
  }

  [[nodiscard]] const Traits& traits() const override { return traits_; }
  void wrap_up() override { share_ = 1; }
  [[nodiscard]] std::string doubt(Lever /*lever*/) const override { return ""; }

  std::vector<Observation> run(std::span<const Conditions> runs) override {
    if (runs_made == interrupt_at) throw Stop{.interrupted = true};
    if (clock > share_ * world_.budget) throw Stop{};
    std::vector<Observation> observations;
    for (const Conditions& conditions : runs) observations.push_back(run_one(conditions));
    clock += observations[0].seconds;
    runs_made += std::ssize(runs);
    return observations;
  }

  Replay replay(const Conditions& conditions, std::optional<Test> /*victim*/, int tries) override {
    Conditions fresh = conditions;
    fresh.fresh = true;
    for (int i = 0; i < tries; ++i) {
      if (!run({&fresh, 1})[0].messages.empty()) return {"replay", true};
    }
    return {"replay", false};
  }

  double clock = 0;
  std::int64_t runs_made = 0;
  std::int64_t interrupt_at = -1;

 private:
  /// Returns the process's addresses, and adds the time to start it unless one of three fork servers fits.
  std::uint64_t start_process(Conditions conditions, double& seconds) {
    if (!traits_.forks || conditions.fresh) {
      seconds += traits_.start_seconds;
      return random_();
    }
    conditions = {.heap = conditions.heap,
                  .threads = conditions.threads,
                  .isa = conditions.isa,
                  .hash_seed = conditions.hash_seed};
    const auto found = std::ranges::find(servers_, conditions, &Server::first);
    const Server server = found != servers_.end() ? *found : Server{conditions, random_()};
    seconds += found != servers_.end() ? 0.008 : traits_.start_seconds;
    std::erase(servers_, server);
    servers_.insert(servers_.begin(), server);
    servers_.resize(std::min<std::size_t>(servers_.size(), 3));
    return server.second;
  }

  Observation run_one(const Conditions& conditions) {
    std::vector<Test> order = conditions.tests;
    if (world_.ordering != Ordering::exact) {
      std::vector<std::pair<double, Test>> keyed;
      keyed.reserve(order.size());
      for (const Test test : order)
        keyed.emplace_back(conditions.shuffled ? hashed(*conditions.seed + salt_, test) : test, test);
      std::ranges::sort(keyed);
      std::ranges::transform(keyed, order.begin(), [](auto pair) { return pair.second; });
    }
    Observation seen;
    std::vector<int> last_ran(world_.tests, -1);
    const Moment moment{conditions, last_ran, conditions.seed.value_or(random_()),
                        conditions.hash_seed.value_or(random_()), start_process(conditions, seen.seconds)};
    for (int position = 0; position < std::ssize(order) * (conditions.twice ? 2 : 1); ++position) {
      const Test test = order[position % order.size()];
      const bool failed = test == world_.victim && uniform() < world_.failure_chance(moment);
      seen.steps.push_back({test, failed});
      if (failed) seen.messages[test] = "planted";
      last_ran[test] = position;
    }
    seen.test_seconds = seen.steps.size() * (traits_.forks ? 3e-4 : 1e-5);
    seen.seconds = (seen.seconds + seen.test_seconds) * (1 + uniform());  // On a machine that is busy.
    return seen;
  }

  double uniform() { return std::uniform_real_distribution()(random_); }

  using Server = std::pair<Conditions, std::uint64_t>;

  World world_;
  std::mt19937_64 random_;
  std::uint64_t salt_;
  Traits traits_;
  std::vector<Server> servers_;
  double share_ = 0.9;  ///< Of the budget.
};

}  // namespace opvet::flaky::simulation
