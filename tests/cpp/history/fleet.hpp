#pragma once

#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "history/history.hpp"

namespace opvet::test {

inline Machine x86(std::string cpu, const std::vector<std::string>& features) {
  Machine machine{.arch = "x86_64", .cpu = std::move(cpu), .features = {"sse2", "avx", "avx2"}, .kernel = "6.1"};
  machine.features.insert(features.begin(), features.end());
  return machine;
}

/// Old, middle and new.
inline std::vector<Machine> three_generations() {
  return {x86("Old", {"rtm"}), x86("Middle", {"avx512f", "avx512bw", "avx512vl", "avx512dq", "clwb", "mpx"}),
          x86("New", {"avx512f", "avx512bw", "avx512vl", "avx512dq", "clwb", "avx512_bf16", "amx_tile"})};
}

/// A simulated history, in which every test takes part in every run.
class Fleet {
 public:
  using Run = history::History::Run;

  explicit Fleet(unsigned seed, std::vector<Machine> machines = three_generations()) : random_(seed) {
    history.machines = std::move(machines);
  }

  void add_run(int machine, int commit, int host = history::History::unknown) {
    history.runs.push_back({machine, host, commit});
    while (std::ssize(history.commits) <= commit)
      history.commits.push_back("c" + std::to_string(history.commits.size()));
    while (std::ssize(history.hosts) <= host) history.hosts.push_back("h" + std::to_string(history.hosts.size()));
  }

  /// Each at a commit of its own, on a random one of four hosts of a random type.
  void add_random_runs(int count) {
    for (int i = 0; i < count; ++i) {
      const int host = static_cast<int>(random_() % (4 * history.machines.size()));
      add_run(host / 4, static_cast<int>(history.commits.size()), host);
    }
  }

  /// A failed try is followed by up to `retries` more.
  void add_test(std::string id, const std::function<double(const Run&)>& rate, int retries = 0) {
    history::Test test{.id = std::move(id)};
    for (int run = 0; run < std::ssize(history.runs); ++run) {
      history::Outcome outcome{.run = run};
      while (outcome.passed == 0 && outcome.failed <= retries) {
        ++(uniform() < rate(history.runs[run]) ? outcome.failed : outcome.passed);
      }
      test.outcomes.push_back(outcome);
    }
    history.tests.push_back(std::move(test));
  }

  /// Tests whose rates lie evenly between the limits, whatever the machine.
  void add_intermittent(int count, double low, double high, int retries = 0) {
    for (int i = 0; i < count; ++i) {
      const double rate = low + (high - low) * uniform();
      add_test("noise" + std::to_string(i), [=](const Run&) { return rate; }, retries);
    }
  }

  history::History history;

 private:
  double uniform() { return static_cast<double>(random_()) / 0x1p32; }

  std::mt19937 random_;
};

}  // namespace opvet::test
