// Prints the search's accuracy on simulated suites. Usage: flaky_simulate [TRIALS_PER_SETUP [FIRST_SEED [PLANT]]]

#include <fmt/format.h>

#include <iostream>

#include "plants.hpp"

namespace {

using namespace opvet::flaky;
using namespace opvet::flaky::simulation;

struct Score {
  std::array<int, 3> grades{};
  double seconds = 0;

  void add(const Trial& trial) {
    ++grades.at(static_cast<int>(trial.grade));
    seconds += trial.seconds;
  }

  void print(std::string_view name) const {
    const int trials = grades[0] + grades[1] + grades[2];
    if (trials == 0) return;
    fmt::print("{:32} {:7} {:7.1f}% {:7.1f}% {:7.2f}% {:8.1f}\n", name, trials, 100.0 * grades[0] / trials,
               100.0 * grades[1] / trials, 100.0 * grades[2] / trials, seconds / trials);
  }
};

std::vector<Setup> setups_for(const Plant& plant, double rate) {
  std::vector<Setup> setups;
  for (const Ordering ordering : {Ordering::exact, Ordering::seeded}) {
    for (const int tests : {20, 1000}) {
      for (const bool hunts : {false, true}) {
        if (const Setup setup{plant, ordering, tests, rate, hunts}; setup.applies()) setups.push_back(setup);
      }
    }
  }
  return setups;
}

}  // namespace

int main(int argc, char** argv) {
  const int trials = argc > 1 ? std::stoi(argv[1]) : 10;
  const std::uint64_t first_seed = argc > 2 ? std::stoull(argv[2]) : 0;
  const std::string only = argc > 3 ? argv[3] : "";
  fmt::print("{:32} {:>7} {:>8} {:>8} {:>8} {:>8}\n", "simulated", "trials", "right", "missed", "wrong", "seconds");
  Score all;
  std::map<double, Score> by_rate;
  std::uint64_t seed = first_seed;
  for (const Plant& plant : plants) {
    Score score;
    for (const double rate : {1.0, 0.9, 0.5, 0.25, 0.1}) {
      for (const Setup& setup : only.empty() || only == plant.name ? setups_for(plant, rate) : std::vector<Setup>()) {
        for (int i = 0; i < trials; ++i) {
          const Trial trial = run_trial(setup, seed += 3);
          for (Score* sum : {&all, &by_rate[rate], &score}) sum->add(trial);
          if (only.empty() || trial.grade == Grade::right) continue;
          std::cout << fmt::format("{} tests, rate {}, {}{}\n", setup.tests, rate,
                                   setup.ordering == Ordering::exact ? "pytest" : "GoogleTest",
                                   setup.hunts ? ", hunting" : "")
                    << trial.report << '\n';
        }
      }
    }
    score.print(plant.name);
  }
  for (const auto& [rate, score] : by_rate) score.print(fmt::format("all at a rate of {:.0f}%", 100 * rate));
  all.print("all");
}
