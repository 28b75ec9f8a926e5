#include "check/oracle/noise.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>

#include "check/oracle/nudge.hpp"
#include "check/problem/numbers.hpp"

namespace opvet::vetting {
namespace {

/// `error(i)` may be NaN or infinite where there is nothing to learn.
void raise_noise(Measured& measured, auto error) {
  measured.noise.resize(measured.flags.size());
  for (std::size_t i = 0; i < measured.noise.size(); ++i) {
    const double size = std::abs(error(i));
    if (size < HUGE_VAL) measured.noise[i] = std::max(measured.noise[i], size);
  }
  measured.typical_noise = root_mean_square(measured.noise);
}

}  // namespace

void measure_float32_noise(const Truth& truth, std::span<Measured> outputs) {
  const std::optional<Results> narrow = truth.elsewhere(truth.inputs, true);
  for (std::size_t output = 0; narrow && output < outputs.size(); ++output) {
    outputs[output].in_float32 = (*narrow)[output];
    const std::span<const double> rounded = parts((*narrow)[output]);
    const std::span<const double> exact = truth.values(output);
    raise_noise(outputs[output], [&](std::size_t i) { return rounded[i] - exact[i]; });
  }
}

void measure_nearby_noise(const Truth& truth, std::span<Measured> outputs) {
  for (std::uint64_t draw = 0; draw < 2 && outputs[0].in_float32.data() != nullptr; ++draw) {
    Inputs nearby = nudged(truth.problem, truth.inputs, {.step = 0x1.3p-11 * double(draw + 1), .draw = 100 + draw});
    nearby = changed(truth.problem, nearby, [](std::size_t /*input*/, std::span<double> values) {
      for (double& value : values) value = static_cast<float>(value);
    });
    const std::optional<Results> narrow = truth.elsewhere(nearby, true);
    const std::optional<Results> wide = narrow ? truth.elsewhere(nearby) : std::nullopt;
    for (std::size_t output = 0; wide && output < outputs.size(); ++output) {
      const std::span<const double> rounded = parts((*narrow)[output]);
      const std::span<const double> exact = parts((*wide)[output]);
      raise_noise(outputs[output], [&](std::size_t i) { return rounded[i] - exact[i]; });
    }
  }
}

/// Over steps this short any smooth function is a straight line, so whatever bends it is rounding.
void measure_float64_noise(const Truth& truth, std::span<Measured> outputs, double scale, int from, int until) {
  // Uneven, or rounding errors could fall into step with the points and look straight too.
  const auto place = [](int point) { return point * std::sqrt(point + std::numbers::sqrt3); };
  const auto at = [&](int point) {
    // An irrational step fills every mantissa, so that no arithmetic is exact by design.
    const double step = 0x1p-21 * std::numbers::sqrt2 + 0x1p-41 * place(point);
    return truth.elsewhere(nudged(truth.problem, truth.inputs, {.step = step, .draw = 400U + from, .zero_size = 1}));
  };
  std::optional<Results> first = at(from);
  std::optional<Results> second = at(from + 1);
  for (int point = from + 2; point < until && first && second; ++point) {
    std::optional<Results> third = at(point);
    const double share = (place(point - 1) - place(point - 2)) / (place(point) - place(point - 2));
    for (std::size_t output = 0; third && output < outputs.size(); ++output) {
      const std::array line = {parts((*first)[output]), parts((*second)[output]), parts((*third)[output])};
      raise_noise(outputs[output], [&](std::size_t i) {
        const double error = scale * std::abs(line[1][i] - line[0][i] - share * (line[2][i] - line[0][i]));
        // More is a jump, or a formula that is good enough in float64 alone and excuses nothing.
        return error <= 0x1p-7 * std::max({std::abs(line[1][i]), outputs[output].typical_size, 0x1p-7}) ? error : 0;
      });
    }
    first = std::exchange(second, std::move(third));
  }
}

void measure_fan_in(const Truth& truth, std::span<Measured> outputs) {
  const auto floats = [](const Tensor& value) { return is_inexact(value.dtype()) ? value.size() : 0; };
  const auto largest = std::ranges::max_element(truth.inputs.values, {}, floats);
  if (largest == truth.inputs.values.end() || floats(*largest) == 0) return;
  const std::optional<Results> results =
      truth.elsewhere(changed(truth.problem, truth.inputs, [&](std::size_t input, std::span<double> values) {
        if (&truth.inputs.values[input] != &*largest) return;
        double& value = values[values.size() * 2 / 3];
        value += 0x1p-8 * (std::abs(value) + 0x1p-8);
      }));
  for (std::size_t output = 0; results && output < outputs.size(); ++output) {
    const std::span<const double> before = truth.values(output);
    const std::span<const double> after = parts((*results)[output]);
    double followers = 0;
    for (std::size_t i = 0; i < before.size(); ++i) followers += same_value(before[i], after[i]) ? 0 : 1;
    outputs[output].fan_in = followers * double(largest->size()) / double(before.size());
  }
}

}  // namespace opvet::vetting
