#include "check/oracle/drift.hpp"

#include <algorithm>
#include <cmath>

#include "check/problem/numbers.hpp"
#include "tensor/float_format.hpp"

namespace opvet::vetting {
namespace {

constexpr std::size_t least_count = 128;
constexpr std::size_t sample_size = 1024;

/// Results share their errors where inputs repeat, and where one row is all there is. Models and gradients round too
/// often for any bound on what is shared.
bool has_independent_errors(const Truth& truth, std::size_t output) {
  const Output& item = truth.output(output);
  const Family family = truth.of.family;
  const bool model = truth.problem.job.nudge_weights || !truth.problem.options.examples.empty();
  return !has_own_rule(item.rule) && !model && !item.gradient && truth.assumed.intermediate_epsilon == 0 &&
         (family == Family::normal || family == Family::positive || family == Family::negative) &&
         !truth.of.broadcasts() &&
         std::ranges::all_of(truth.of.point.sizes, [](std::int64_t size) { return size >= 4; });
}

}  // namespace

std::vector<std::size_t> drifting_parts(const Truth& truth, std::size_t output, std::span<const double> got) {
  const DType dtype = truth.dtype(output);
  if (!is_float(dtype) || size_of(dtype) != 2 || got.size() < least_count) return {};
  if (!has_independent_errors(truth, output)) return {};
  const FloatFormat format = float_format(dtype);
  const double epsilon = format.epsilon();
  const double smallest = std::ldexp(1.0, format.min_exponent);
  const std::span<const double> want = truth.values(output);
  // In epsilons. NaN where the result is no normal number.
  const auto excess = [&](std::size_t i) {
    const bool normal = std::abs(want[i]) >= smallest && std::abs(want[i]) < format.largest;
    return normal ? (got[i] / want[i] - 1) / epsilon : NAN;
  };
  std::vector<double> sample;
  for (std::size_t i = 0; i < got.size(); i += got.size() / sample_size | 1) {
    if (const double error = excess(i); !std::isnan(error)) sample.push_back(error);
  }
  if (sample.size() < least_count) return {};
  const auto quantile = [&](double share) {
    const auto place = sample.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(sample.size()));
    std::ranges::nth_element(sample, place);
    return *place;
  };
  const double median = quantile(0.5);
  if (std::abs(median) <= 1 || (median > 0 ? quantile(0.1) : -quantile(0.9)) < 0.5) return {};
  std::vector<std::size_t> drifting;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::abs(excess(i)) > 1) drifting.push_back(i);
  }
  return drifting;
}

}  // namespace opvet::vetting
