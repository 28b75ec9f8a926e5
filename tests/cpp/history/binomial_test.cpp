#include "stats/binomial.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace opvet::stats {
namespace {

double choose(int n, int k) { return k < 0 || k > n ? 0 : k == 0 ? 1 : choose(n - 1, k - 1) * n / k; }

TEST(Binomial, BoundsMatchTheirClosedForms) {
  EXPECT_NEAR(rate_upper_bound({0, 50}), 1 - std::pow(0.05, 1.0 / 50), 1e-12);
  EXPECT_EQ(rate_upper_bound({0, 0}), 1);
  EXPECT_NEAR(rate_interval({8, 8}).low, std::pow(0.025, 1.0 / 8), 1e-12);
  EXPECT_EQ(rate_interval({8, 8}).high, 1);
  EXPECT_EQ(rate_interval({0, 8}).low, 0);
  EXPECT_NEAR(rate_interval({1, 10}).low, 1 - std::pow(0.975, 0.1), 1e-12);
}

TEST(Binomial, FisherMatchesCountingOnEverySmallTable) {
  for (int n = 0; n <= 9; ++n) {
    for (int m = 0; m <= 9; ++m) {
      for (int table = 0; table < (n + 1) * (m + 1); ++table) {
        const int a = table % (n + 1);
        const int b = table / (n + 1);
        double ways = 0;
        for (int k = a; k <= a + b; ++k) ways += choose(n, k) * choose(m, a + b - k);
        ASSERT_NEAR(fisher_p({a, n}, {b, m}), ways / choose(n + m, a + b), 1e-12)
            << a << '/' << n << ' ' << b << '/' << m;
      }
    }
  }
}

}  // namespace
}  // namespace opvet::stats
