#include "stats/quantile.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <limits>

namespace opvet::stats {

double median(std::vector<double> values) {
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 == 1 ? *middle : *std::max_element(values.begin(), middle) / 2 + *middle / 2;
}

double student_bound(double degrees_of_freedom, double tail) {
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return quantile(complement(boost::math::students_t_distribution<double, Policy>(degrees_of_freedom), tail));
}

}  // namespace opvet::stats
