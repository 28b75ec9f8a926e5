#pragma once

#include <set>

#include "simulation.hpp"

namespace opvet::flaky::simulation {

/// The tests that have a part in a trial, all different.
struct Cast {
  Test victim, a, b, c;
  double rate;
  std::uint64_t salt;
};

struct Plant {
  const char* name;
  const char* cause;  ///< Empty for a healthy suite.
  int culprits;       ///< How many of a, b and c; -1 for the victim itself.
  double (*failure_chance)(const Cast&, const Moment&);
  bool needs_python = false;
  double lowest_rate = 0;
  double highest_rate = 1;
};

inline bool is_poisoned(const Moment& m) {
  return m.conditions.heap == Heap::poisoned_high || m.conditions.heap == Heap::poisoned_low;
}
inline bool is_serial(const Moment& m) { return m.conditions.threads == 0 || m.conditions.threads == 3; }

inline const std::vector<Plant> plants = {
    {"polluter", "order", 1, [](auto& c, auto& m) { return m.after(c.a) * c.rate; }},
    {"two together", "order", 2, [](auto& c, auto& m) { return (m.after(c.a) && m.after(c.b)) * c.rate; }},
    {"three together", "order", 3,
     [](auto& c, auto& m) { return (m.after(c.a) && m.after(c.b) && m.after(c.c)) * c.rate; }},
    {"polluter and cleaners", "order", 1,
     [](auto& c, auto& m) { return (m.last_ran[c.a] > std::max(m.last_ran[c.b], m.last_ran[c.c])) * c.rate; }},
    {"polluter amid noise", "order", 1, [](auto& c, auto& m) { return c.rate / (m.after(c.a) ? 1 : 20); }, false, 0.3},
    {"needs another", "order", 1, [](auto& c, auto& m) { return !m.after(c.a) * c.rate; }},
    {"second run", "order", -1, [](auto& c, auto& m) { return m.after(c.victim) * c.rate; }},
    {"uninitialized", "uninitialized", 0, [](auto& c, auto& m) { return is_poisoned(m) * c.rate; }},
    {"dirty memory", "uninitialized", 0,
     [](auto& c, auto& m) {
       return (is_poisoned(m) || (m.conditions.heap == Heap::natural && m.after(c.a))) * c.rate;
     }},
    {"dirty pool", "uninitialized", 0,
     [](auto& c, auto& m) { return (is_poisoned(m) || m.after(c.a) || m.after(c.victim)) * c.rate; }},
    {"race", "threads", 0,
     [](auto& c, auto& m) { return !is_serial(m) * c.rate * (m.conditions.heap == Heap::natural ? 1 : 0.6); }},
    {"load", "threads", 0, [](auto& c, auto& m) { return c.rate / (m.conditions.threads == 4 ? 1 : 20); }},
    {"randomness", "randomness", 0, [](auto& c, auto& m) { return 1.0 * (hashed(m.seed, c.salt) < c.rate); }, true, 0,
     0.9},
    {"race on some inputs", "threads", 0,
     [](auto& c, auto& m) { return 1.0 * (!is_serial(m) && hashed(m.seed, c.salt) < c.rate); }},
    {"hash seed", "hash-seed", 0, [](auto& c, auto& m) { return 1.0 * (hashed(m.hash_seed, c.salt) < c.rate); }, true,
     0, 0.9},
    {"instruction set", "instruction-set", 0, [](auto& c, auto& m) { return (m.conditions.isa != 1) * c.rate; }},
    {"always", "always", 0, [](auto&, auto&) { return 1.0; }, false, 1},
    {"coin", "unexplained", 0, [](auto& c, auto&) { return c.rate; }, false, 0, 0.9},
    {"addresses", "unexplained", 0, [](auto& c, auto& m) { return 1.0 * (hashed(m.addresses, c.salt) < c.rate); }, true,
     0, 0.9},
    {"healthy", "", 0, [](auto&, auto&) { return 0.0; }, false, 1},
};

struct Setup {
  const Plant& plant;
  Ordering ordering;
  int tests;
  double rate;
  bool hunts;  ///< Without --test.
  int jobs = 1;

  [[nodiscard]] bool applies() const {
    return rate >= plant.lowest_rate && rate <= plant.highest_rate &&
           (!plant.needs_python || ordering == Ordering::exact);
  }
};

enum class Grade { right, missed, wrong };

struct Trial {
  Grade grade;
  double seconds;
  Report report;
};

inline Cast cast_for(const Setup& setup, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Test> tests(setup.tests);
  std::iota(tests.begin(), tests.end(), 0);
  std::ranges::shuffle(tests, random);
  return {tests[0], tests[1], tests[2], tests[3], setup.rate, random()};
}

/// Naming no cause is a miss. Another cause, or other culprits, is wrong.
inline Grade grade(const Report& report, const Plant& plant, const Cast& cast) {
  if (*plant.cause == '\0')
    return report.passed() ? Grade::right : report.findings.empty() ? Grade::missed : Grade::wrong;
  if (report.findings.empty()) return Grade::missed;
  const Finding& finding = report.findings[0];
  if (finding.kind != plant.cause) return finding.kind == "unexplained" ? Grade::missed : Grade::wrong;
  std::vector<Test> planted = {cast.a, cast.b, cast.c};
  planted.resize(std::max(plant.culprits, 0));
  if (plant.culprits < 0) planted = {cast.victim};
  std::set<std::string> expected;
  std::set<std::string> named;
  for (const Test test : planted) expected.insert("test_" + std::to_string(test));
  for (const Value& culprit : finding["culprits"].list()) named.insert(culprit.text());
  return named == expected ? Grade::right : Grade::wrong;
}

inline Trial run_trial(const Setup& setup, std::uint64_t seed) {
  const Cast cast = cast_for(setup, seed);
  const auto chance = [&](const Moment& moment) { return setup.plant.failure_chance(cast, moment); };
  SimulatedRunner runner({.ordering = setup.ordering,
                          .tests = setup.tests,
                          .victim = cast.victim,
                          .failure_chance = chance,
                          .jobs = setup.jobs},
                         seed + 1);
  Report report =
      investigate(runner, {.victims = setup.hunts ? std::vector<Test>() : std::vector{cast.victim}, .seed = seed + 2});
  return {grade(report, setup.plant, cast), runner.clock, std::move(report)};
}

}  // namespace opvet::flaky::simulation
