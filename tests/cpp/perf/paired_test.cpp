#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "perf/callables.hpp"
#include "stats/sequential.hpp"

namespace opvet::perf {
namespace {

using testing::HasSubstr;

/// A clock that moves only when code "runs" on it, with noise, drift and interruptions.
class FakeMachine {
 public:
  FakeMachine(double sigma, unsigned seed) : sigma_(sigma), random_(seed) {}

  void spend(double seconds) {
    now_ += seconds * std::exp(sigma_ * normal_(random_)) * (1 + 0.3 * std::sin(now_));
    if (sigma_ > 0 && random_() % 50 == 0) now_ += 4e-3;
  }

  Report compare(const std::function<void()>& old_code, const std::function<void()>& new_code,
                 const SpeedOptions& options = {}) {
    return compare_callables(
        detail::timed(old_code, options.sync), detail::timed(new_code, options.sync), options, [this] { return now_; },
        random_());
  }

  Report compare(double old_seconds, double new_seconds, const SpeedOptions& options = {}) {
    return compare([&] { spend(old_seconds); }, [&] { spend(new_seconds); }, options);
  }

 private:
  double now_ = 0;
  double sigma_;
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
};

TEST(Sequential, TheMedianStaysInsideAtEveryLook) {
  constexpr double alpha = 0.05;
  std::vector<std::size_t> ranks(500);
  for (std::size_t count = 1; count < ranks.size(); ++count) ranks[count] = stats::median_rank(count, alpha);
  std::mt19937 random(1);
  int misses = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::size_t below = 0;
    std::size_t count = 1;
    for (; count < ranks.size(); ++count) {
      below += random() & 1;
      if (std::min(below, count - below) < ranks[count]) break;
    }
    misses += count < ranks.size();
  }
  EXPECT_LE(misses, 2000 * alpha);
  EXPECT_GE(misses, 2000 * alpha / 4);
}

TEST(Paired, PassesIdenticalCodeAndFailsTheMargin) {
  int passed = 0;
  int false_alarms = 0;
  int caught = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    FakeMachine machine(0.05, seed);
    const Verdict same = machine.compare(5e-4, 5e-4).verdict;
    passed += same == Verdict::pass;
    false_alarms += same == Verdict::fail;
    caught += machine.compare(5e-4, 5.1e-4).verdict == Verdict::fail;
  }
  EXPECT_GE(passed, 196);
  EXPECT_LE(false_alarms, 2);
  EXPECT_GE(caught, 196);
}

TEST(Paired, FailsFromHalfTheMargin) {
  EXPECT_TRUE(FakeMachine(0, 1).compare(1e-3, 1.04e-3, {.margin = 0.1}).passed());
  const Report report = FakeMachine(0, 1).compare(1e-3, 1.06e-3, {.margin = 0.1});
  ASSERT_EQ(report.verdict, Verdict::fail);
  EXPECT_NEAR(report.findings[0]["ratio"].number(), 1.06, 0.002);
  EXPECT_LT(report["pairs"].number(), 20);
}

TEST(Paired, CatchesCodeThatIsSlowOnlyNowAndThen) {
  FakeMachine machine(0.01, 1);
  int calls = 0;
  const Report report =
      machine.compare([&] { machine.spend(5e-4); }, [&] { machine.spend(++calls % 10 ? 5e-4 : 1e-2); });
  ASSERT_EQ(report.verdict, Verdict::fail);
  EXPECT_THAT(report.findings[0].message, HasSubstr("in total"));
}

TEST(Paired, SaysHowLongItWouldNeed) {
  int resolved = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    FakeMachine machine(0.2, seed);
    const Report report = machine.compare(0.1, 0.1, {.budget = 10});
    ASSERT_EQ(report.verdict, Verdict::inconclusive);
    EXPECT_LT(report["seconds"].number(), 10.5);
    resolved += machine.compare(0.1, 0.1, {.budget = 2 * report.findings[0]["seconds_needed"].number()}).passed();
  }
  EXPECT_GE(resolved, 10);
}

TEST(Paired, WaitsForTheDevice) {
  FakeMachine machine(0, 1);
  double queued = 0;
  const auto launch = [&](double seconds) { return [&, seconds] { queued += seconds; }; };
  const Report report =
      machine.compare(launch(1e-3), launch(2e-3), {.sync = [&] { machine.spend(std::exchange(queued, 0)); }});
  EXPECT_NEAR(report["ratio"].number(), 2, 0.01);
}

TEST(Paired, FailsWhenNothingWasTimed) {
  EXPECT_NE(FakeMachine(0, 1).compare(1e-3, 8e-9).find("nothing-timed"), nullptr);
}

TEST(Paired, FailsAnUnwrittenOutputThatHoldsTheRightAnswer) {
  FakeMachine machine(0, 1);
  std::vector<float> out(8, 1);
  const auto filling = [&](std::ptrdiff_t count) {
    return [&, count] {
      std::fill_n(out.begin(), count, 1);
      machine.spend(1e-3);
    };
  };
  EXPECT_TRUE(machine.compare(filling(8), filling(8), {.outputs = {out}}).passed());
  EXPECT_NE(machine.compare(filling(8), filling(7), {.outputs = {out}}).find("values"), nullptr);
}

TEST(CompareSpeed, ComparesReturnedTensors) {
  const auto making = [](float last) { return [last] { return std::vector<float>{1, 2, last}; }; };
  EXPECT_EQ(compare_speed(making(3), making(3.00001F), {.budget = 0.01}).find("values"), nullptr);
  EXPECT_NE(compare_speed(making(3), making(3.01F), {.budget = 0.01}).find("values"), nullptr);
  EXPECT_THROW(assert_not_slower(making(3), making(4), {.budget = 0.01}), SpeedFailure);
  EXPECT_THROW((void)compare_speed(making(3), making(3), {.margin = NAN}), std::invalid_argument);
}

}  // namespace
}  // namespace opvet::perf
