#include "check/oracle/rounding_bias.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "check/problem/numbers.hpp"
#include "tensor/convert.hpp"
#include "tensor/float_format.hpp"

namespace opvet::vetting {
namespace {

constexpr std::size_t sample_size = 2048;
constexpr std::size_t bins = 8;

/// How often the result was the neighbour nearer to zero, and the one further from it.
struct Tally {
  int total = 0;
  int inward = 0;
  int outward = 0;

  void add(double steps) {
    ++total;
    inward += steps == 0 ? 1 : 0;
    outward += steps == 1 ? 1 : 0;
  }
};

/// Kernels that compute in a wider type land on the other side of a neighbour now and then.
bool nearly_all(int count, int total) { return count >= 0.97 * total; }

/// Results that are close to each other can share one honest error, such as that of a rounded sum.
bool has_varied_results(const Case& of) {
  using enum Family;
  constexpr std::array varied = {normal, wide, large, halfway, binades, patterns, examples};
  return std::ranges::count(varied, of.family) > 0 && !of.broadcasts();
}

}  // namespace

std::optional<std::string> rounding_bias(const Truth& truth, std::size_t output, const Tensor& actual,
                                         bool elementwise) {
  const std::span<const double> want = truth.values(output);
  if (!is_float(actual.dtype()) || actual.dtype() == DType::float64 || want.size() < 64) return std::nullopt;
  if (!has_varied_results(truth.of)) return std::nullopt;
  std::vector<double> got(std::min(want.size(), sample_size));
  to_double(actual.data(), actual.dtype(), got.size(), got.data());
  const FloatFormat format = float_format(actual.dtype());
  const double smallest = detail::power_of_two(format.min_exponent);
  const double epsilon = format.epsilon();

  std::array<Tally, 2> by_sign;
  std::array<int, bins> fractions{};
  Tally ties;  // Those whose even neighbour is the one nearer to zero.
  Tally other_ties;
  int exact = 0;  // Results that even float64 did not have to round.
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double size = std::abs(want[i]);
    if (!(size >= smallest && size < format.largest)) continue;
    const double step = detail::bit_cast<double>(detail::bit_cast<std::uint64_t>(size) & ~0ULL << 52) * epsilon;
    const auto below = static_cast<std::int64_t>(size / step);
    const double fraction = size / step - static_cast<double>(below);
    const double steps = std::abs(got[i]) / step - static_cast<double>(below);
    if (fraction == 0) continue;
    if (fraction == 0.5) (below % 2 == 0 ? ties : other_ties).add(steps);
    by_sign.at(want[i] < 0 ? 1 : 0).add(steps);
    exact += (detail::bit_cast<std::uint64_t>(size) & 0xF) == 0 ? 1 : 0;
    ++fractions.at(static_cast<std::size_t>(fraction * bins));
  }

  const auto [positive, negative] = by_sign;
  const int total = positive.total + negative.total;
  // With few distinct results, or all just under one value, honest errors are one-sided too.
  if (total >= 64 &&
      std::ranges::all_of(fractions, [&](int count) { return count * bins * 4 >= std::size_t(total); })) {
    const std::array<std::pair<std::string_view, int>, 4> modes = {{
        {"toward zero", positive.inward + negative.inward},
        {"away from zero", positive.outward + negative.outward},
        {"down", positive.inward + negative.outward},
        {"up", positive.outward + negative.inward},
    }};
    for (const auto& [mode, count] : modes) {
      if (nearly_all(count, total)) return fmt::format("{} of {} inexact results are rounded {}", count, total, mode);
    }
  }
  // With a constant such as 0.3, what is halfway in float64 is to one side with the kernel's rounded constant.
  if (!nearly_all(exact, total)) return std::nullopt;
  if (!elementwise || ties.total < 32 || other_ties.total < 32) return std::nullopt;
  const int halfway = ties.total + other_ties.total;
  if (ties.outward + other_ties.outward == halfway) {
    return fmt::format("all {} halfway results are rounded away from zero, not to even", halfway);
  }
  if (ties.inward + other_ties.inward == halfway) {
    return fmt::format("all {} halfway results are rounded toward zero, not to even", halfway);
  }
  return std::nullopt;
}

}  // namespace opvet::vetting
