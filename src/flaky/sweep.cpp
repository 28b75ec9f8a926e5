#include "flaky/sweep.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>

namespace opvet::flaky {
namespace {

/// By test: how much of the victim's vocabulary it shares, a word counting the more the fewer tests use it.
std::vector<double> kinship(const Traits& traits, Test victim) {
  std::vector<double> scores(traits.tests.size());
  if (traits.words.empty()) return scores;
  std::unordered_map<std::string_view, std::vector<Test>> users;
  for (const std::string& word : traits.words[victim]) users[word];
  for (Test test = 0; test < std::ssize(traits.words); ++test) {
    for (const std::string& word : traits.words[test]) {
      if (const auto found = users.find(word); found != users.end()) found->second.push_back(test);
    }
  }
  for (const auto& [word, tests] : users) {
    for (const Test test : tests) scores[test] += 1.0 / tests.size();
  }
  return scores;
}

}  // namespace

Sweep::Sweep(Lab& lab, Conditions base) : lab_(lab), base_(std::move(base)), left_(lab.usable_tests(base_.tests[0])) {
  // Among equals, first the tests that usually precede the victim, and of those the nearest.
  std::rotate(left_.begin(), std::ranges::lower_bound(left_, base_.tests[0]), left_.end());
  const std::vector<double> scores = kinship(lab.traits, base_.tests[0]);
  std::ranges::stable_sort(left_, {}, [&](Test test) { return scores[test]; });
}

Conditions Sweep::next() {
  if (left_.empty()) {
    left_ = lab_.usable_tests(base_.tests[0]);
    std::ranges::shuffle(left_, lab_.random);
  }
  // Large enough that starting a run, and the victim, take a small share of the time.
  const double size = tests_run_ == 0 ? 8 : std::max(4.0, 16 * overhead_ * tests_run_ / std::max(test_seconds_, 1e-9));
  const auto first = left_.end() - static_cast<std::ptrdiff_t>(std::min<double>(size, left_.size()));
  Conditions block = base_;
  block.tests.assign(first, left_.end());
  left_.erase(first, left_.end());
  if (!covered_all_) std::ranges::sort(block.tests);
  covered_all_ = covered_all_ || left_.empty();
  block.tests.push_back(base_.tests[0]);
  return block;
}

void Sweep::learn(const Conditions& conditions, const Observation& observation) {
  if (conditions == base_) overhead_ = observation.seconds;
  if (conditions.tests.size() == 1) return;
  tests_run_ += std::ssize(conditions.tests) - 1;
  test_seconds_ += std::max(observation.seconds - overhead_, observation.test_seconds / 2);
}

}  // namespace opvet::flaky
