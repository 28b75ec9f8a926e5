#include "flaky/shrink.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/text.hpp"

namespace opvet::flaky {
namespace {

const double proven = std::log(50);
/// The odds at which a part is kept. Keeping too much costs only time, until the last round makes it an answer.
constexpr double hasty_doubt = -1.5;
constexpr double final_doubt = -6;

struct Part {
  std::vector<Test> tests;
  int parent = -1;  ///< The part of which it is a half.
  double odds = 0;  ///< The log odds that the effect remains without it.
};

class Shrinker {
 public:
  Shrinker(Trials& trials, Conditions& conditions, Effect effect)
      : trials_(trials), current_(conditions), effect_(effect), parts_{{conditions.tests}} {
    std::erase(parts_[0].tests, trials.victim);
  }

  bool run() {
    if (!measure(2)) return false;
    // A halving that removes nothing means several culprits, or rates that were misjudged.
    for (std::int64_t failures = 3; halve();) {
      if (remove_parts(hasty_doubt)) continue;
      if (!measure(failures)) return false;
      failures = std::min<std::int64_t>(3 * failures, trials_.tally(current_).passes() == 0 ? 6 : 27);
    }
    while (parts_.size() > 1) {
      if (!measure(8)) return false;
      if (effect_ == Effect::breaks) with_ *= 0.7;  // Too high an estimate would keep a test that is not needed.
      for (Part& part : parts_) part = {.tests = part.tests};
      if (!remove_parts(final_doubt)) break;
    }
    return true;
  }

 private:
  /// Estimates the failure rates with the current tests and with none. Returns whether they differ as they should.
  bool measure(std::int64_t failures) {
    const Conditions lone = alone(trials_.victim, current_);
    if (effect_ == Effect::mends) {
      trials_.sample(lone, 2 * failures, 200 * failures);
      without_ = std::min(trials_.rate(lone), 0.9);
      with_ = without_ / 20;
      return !trials_.keep_failing(current_, without_);
    }
    trials_.sample(current_, failures, failures * 4 / std::min(with_, trials_.rate(current_)));
    with_ = std::min(trials_.rate(current_), 0.9);
    without_ =
        trials_.sample(lone, 2 * failures, 2 * failures / with_).failures == 0 ? with_ / 1000 : trials_.rate(lone);
    return with_ > 2 * without_ && trials_.tally(current_).failures >= 2;
  }

  /// Returns false when every part is a single test.
  bool halve() {
    std::vector<Part> halves;
    for (int i = 0; i < std::ssize(parts_); ++i) {
      const std::vector<Test>& tests = parts_[i].tests;
      const auto middle = tests.begin() + tests.size() / 2;
      if (middle != tests.begin()) halves.push_back({{tests.begin(), middle}, i});
      halves.push_back({{middle, tests.end()}, i});
    }
    return std::exchange(parts_, halves).size() < halves.size();
  }

  /// Always tries the part that is likeliest to be needless. Returns whether one was.
  bool remove_parts(double doubt) {
    bool removed = false;
    while (parts_.size() > 1) {
      const auto part = std::ranges::max_element(parts_, {}, &Part::odds);
      if (part->odds <= doubt) break;
      trials_.lab.activity =
          fmt::format("narrowing down {} before {}", count_of(std::ssize(current_.tests) - 1, "test"),
                      trials_.lab.traits.tests[trials_.victim]);
      Conditions rest = without(*part);
      const Tally runs = trials_.run(rest);
      part->odds += runs.trials == 0 ? -1 : log_odds(runs, with_, without_);
      if (part->odds < proven) continue;
      for (Part& other : parts_) {
        if (other.parent == part->parent && other.parent >= 0) other.odds = doubt;  // Their parent was needed.
      }
      current_ = std::move(rest);
      parts_.erase(part);
      removed = true;
    }
    return removed;
  }

  [[nodiscard]] Conditions without(const Part& part) const {
    std::vector<bool> is_out(trials_.lab.traits.tests.size());
    for (const Test test : part.tests) is_out[test] = true;
    Conditions rest = current_;
    std::erase_if(rest.tests, [&](Test test) { return is_out[test]; });
    return rest;
  }

  Trials& trials_;
  Conditions& current_;
  Effect effect_;
  std::vector<Part> parts_;
  double with_ = 1;  ///< The failure rate while the effect is there.
  double without_ = 0;
};

}  // namespace

bool shrink(Trials& trials, Conditions& conditions, Effect effect) {
  return Shrinker(trials, conditions, effect).run();
}

}  // namespace opvet::flaky
