#include <algorithm>
#include <cmath>

#include "check/inputs/families.hpp"
#include "check/problem/misuse.hpp"
#include "check/problem/numbers.hpp"
#include "tensor/convert.hpp"
#include "tensor/float_format.hpp"

namespace opvet::vetting {
namespace {

using enum Family;
using Values = std::span<double>;

void apply(Values values, auto function) { std::ranges::transform(values, values.begin(), function); }

std::vector<double> uniforms(std::size_t count, Dice& dice) {
  std::vector<double> drawn(count);
  fill_uniform(dice.stream(), drawn);
  return drawn;
}

void fill_binades(Values values, const Draw& draw, Dice& dice) {
  const FloatFormat format = float_format(draw.dtype);
  const int top = std::ilogb(format.largest);
  // Subnormal inputs are fair only where honest hardware never flushes them; nor need 6 * x be finite at the very top.
  int low = top > 15 ? format.min_exponent : format.min_exponent - format.mantissa_bits;
  int high = top > 15 ? top - 8 : top;
  if (draw.magnitudes != Magnitudes::all) {
    const int reach = draw.magnitudes == Magnitudes::moderate ? 20 : 6;
    low = std::max(format.min_exponent / 2, -reach);
    high = std::min(top / 3, reach);
  }
  const std::vector<double> drawn = uniforms(2 * values.size(), dice);
  for (std::size_t i = 0; i < values.size(); ++i) {
    // Every other value stays where approximations switch between their ranges.
    const int from = i % 2 == 0 ? low : std::max(low, -4);
    const int to = i % 2 == 0 ? high : std::min(high, 9);
    const int exponent = from + static_cast<int>(drawn[2 * i] * (to - from + 1));
    values[i] = std::copysign((1 + drawn[2 * i + 1]) * detail::power_of_two(exponent), values[i]);
  }
}

double halfway_near(double value, int bits) {
  if (bits == 0) return std::floor(8 * value) + 0.5;
  const double step = std::ldexp(1.0, std::ilogb(value + 0x1p-60) - bits);
  return (std::floor(value / step) + 0.5) * step;
}

/// Turns normal values into the family's.
void shape_values(Values values, const Draw& draw, Dice& dice) {
  const double sign = dice.flip() ? 1 : -1;
  // Past what a maximum may wrongly start from, such as -65504.
  const double reach = !draw.far_out ? 1 : float_format(draw.dtype).largest > 0x1p64 ? 0x1p14 : 0x1p7;
  switch (draw.family) {
    case positive:
      return apply(values, [](double z) { return std::abs(z) + 0.0625; });
    case negative:
      return apply(values, [](double z) { return -std::abs(z) - 0.0625; });
    case tiny:
      return apply(values, [](double z) { return z * 1e-3; });
    case wide:
      return apply(values, [](double z) { return z * 4; });
    case large:
      return apply(values, [](double z) { return z * 100; });
    case large_positive:
      return apply(values, [&](double z) { return reach * (110 + std::abs(z) * 30); });
    case large_negative:
      return apply(values, [&](double z) { return -reach * (110 + std::abs(z) * 30); });
    case offset:
      if (!draw.far_out) return apply(values, [&](double z) { return z + sign * 1000; });
      // In 16 bits these would all be one value, so a few are the next.
      return apply(values, [&, next = 1 + float_format(draw.dtype).epsilon()](double z) {
        return z + sign * 40000 * (z > 3 ? next : 1);
      });
    case few:
      return apply(values, [](double z) { return static_cast<int>(std::clamp(z * 4, -5.5, 5.5)) * 0.5; });
    case halfway:
      return apply(values, [&](double z) { return halfway_near(z, draw.halfway_bits); });
    case binades:
      return fill_binades(values, draw, dice);
    case constant:
      return std::fill(values.begin(), values.end(), sign * (0.1 + dice.uniform()) * (draw.far_out ? 200 : 1));
    case ones:
      return std::fill(values.begin(), values.end(), 1.0);
    case zeros:
      return std::fill(values.begin(), values.end(), values.size() > 1024 ? -0.0 : sign * 0.0);
    case patterns:
      if (size_of(draw.dtype) <= 2) to_double(bit_patterns(draw), values.data());
      // What is not finite has families of its own, which the user can rule out.
      return apply(values, [&](double value) {
        const bool flushable = draw.dtype == DType::bfloat16 && std::abs(value) < 0x1p-126;
        return std::abs(value) <= 0x1p120 && !flushable ? value : 0.0;
      });
    default:
      return;
  }
}

/// The value of the dtype that is nearest to `bound` on the side of `direction`.
double inside(double bound, double direction, bool may_equal, DType dtype) {
  const FloatFormat format = float_format(dtype);
  if (std::abs(bound) > format.largest) return std::copysign(format.largest, bound);
  const double start = may_equal ? bound : std::nextafter(bound, direction * HUGE_VAL);
  const double step = format.spacing_at(start);
  return direction * std::ceil(direction * start / step) * step;
}

/// Moves what lies outside the declared range into it, and keeps the family's character where it can.
void confine(Values values, const Draw& draw, Dice& dice) {
  const double least = inside(static_cast<double>(draw.low.value_or(-HUGE_VAL)), 1, true, draw.dtype);
  const double most = inside(static_cast<double>(draw.high.value_or(HUGE_VAL)), -1, false, draw.dtype);
  require(least <= most, "{} has no value from {} to below {}", name(draw.dtype), least,
          static_cast<double>(draw.high.value_or(HUGE_VAL)));
  const bool bounded = draw.low && draw.high;
  const bool one_value = draw.family == constant || draw.family == ones || draw.family == zeros;
  const std::vector<double> drawn = uniforms(bounded ? values.size() : 0, dice);
  for (std::size_t i = 0; i < values.size(); ++i) {
    double& value = values[i];
    const bool outside = value < least || value > most;
    if (bounded && !one_value && (outside || draw.family == normal)) {
      const double share = draw.family == few ? std::floor(drawn[i] * 5) / 4 : drawn[i];
      value = least * (1 - share) + most * share;
    } else if (outside && !bounded && !one_value) {
      value = draw.low ? least + std::abs(value) : most - std::abs(value);
    }
    value = std::clamp(value, least, most);
  }
}

void place_specials(Values values, Family family) {
  if (family == infinities) {
    for (std::size_t i = 0; i < values.size(); i += 3) values[i] = i % 2 == 0 ? HUGE_VAL : -HUGE_VAL;
  } else if (!is_finite(family)) {
    // With every payload bit set: rounding by adding to the bits turns this NaN into something else.
    values[family == nan_head   ? 0
           : family == nan_body ? values.size() * 3 / 7
                                : values.size() - 1] = detail::bit_cast<double>(INT64_MAX);
  }
}

}  // namespace

Tensor draw_floats(const Draw& draw, Dice& dice) {
  const Tensor tensor(draw.shape, wide_dtype(draw.dtype));
  const Values values = parts(tensor);
  if (values.empty()) return {draw.shape, draw.dtype};
  fill_normal(dice.stream(), values);
  shape_values(values, draw, dice);
  if (draw.dtype == DType::float8_e8m0fnu) apply(values, [](double z) { return std::max(std::abs(z), 0x1p-126); });
  if (draw.nonzero) apply(values, [](double z) { return std::abs(z) < 0x1p-14 ? 1.0 : z; });
  if (draw.low || draw.high || size_of(draw.dtype) == 1 || draw.family == binades) confine(values, draw, dice);
  if (draw.special) place_specials(values, draw.family);
  return draw.dtype == tensor.dtype() ? tensor : converted(tensor, draw.dtype);
}

}  // namespace opvet::vetting
