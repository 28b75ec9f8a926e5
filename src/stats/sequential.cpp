#include "stats/sequential.hpp"

#include <cmath>
#include <numbers>
#include "stats/factorial.hpp"

namespace opvet::stats {
namespace {

/// The log of how much likelier `heads` of `count` is for a coin of uniformly unknown bias than for a fair one.
double evidence_of_bias(double heads, double count) {
  return count * std::numbers::ln2 + log_factorial(heads) + log_factorial(count - heads) - log_factorial(count + 1);
}

}  // namespace

std::size_t median_rank(std::size_t count, double alpha) {
  // The fewest samples below a point that do not rule it out as the median.
  std::size_t low = 0;
  for (std::size_t high = count / 2; low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (evidence_of_bias(double(middle), double(count)) >= -std::log(alpha)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

std::size_t fewest_for_median(double alpha) {
  std::size_t count = 1;
  while (median_rank(count, alpha) == 0) ++count;
  return count;
}

double symmetric_sum_bound(double sum_of_squares, double scale, double alpha) {
  const double widened = sum_of_squares + scale * scale;
  return std::sqrt(widened * std::log(widened / (scale * scale * alpha * alpha)));
}

}  // namespace opvet::stats
