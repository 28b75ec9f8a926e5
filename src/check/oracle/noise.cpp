#include "check/oracle/noise.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "check/numbers.hpp"
#include "check/oracle/nudge.hpp"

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

/// The next of equally spaced inputs. The spacing is exact, so that it adds no noise of its own.
Inputs continued(const Problem& problem, const Inputs& before, const Inputs& last) {
  Inputs next = changed(problem, last, [&](std::size_t input, std::span<double> values) {
    const std::span<const double> earlier = parts(before.values[input]);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::isfinite(values[i])) values[i] += values[i] - earlier[i];
    }
  });
  next.weight_step += last.weight_step - before.weight_step;
  return next;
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
  for (std::uint64_t draw = 0; draw < 3 && outputs[0].in_float32.data() != nullptr; ++draw) {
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
void measure_float64_noise(const Truth& truth, std::span<Measured> outputs, double scale) {
  constexpr double start = 0x1.6a09e667f3bcdp-21;  // Fills every mantissa, so that no arithmetic is exact by luck.
  Inputs before = nudged(truth.problem, truth.inputs, {.step = start, .draw = 400});
  Inputs last = nudged(truth.problem, truth.inputs, {.step = start + 0x1.bb67ae8584caap-39, .draw = 400});
  std::optional<Results> first = truth.elsewhere(before);
  std::optional<Results> second = truth.elsewhere(last);
  for (int point = 0; point < 5 && first && second; ++point) {
    before = std::exchange(last, continued(truth.problem, before, last));
    std::optional<Results> third = truth.elsewhere(last);
    for (std::size_t output = 0; third && output < outputs.size(); ++output) {
      const std::array line = {parts((*first)[output]), parts((*second)[output]), parts((*third)[output])};
      raise_noise(outputs[output], [&](std::size_t i) {
        const double error = scale * std::abs(line[2][i] - line[1][i] - (line[1][i] - line[0][i])) / 2;
        // More is a jump, or a formula that is good enough in float64 alone and excuses nothing.
        return error <= 0x1p-7 * std::max(std::abs(line[1][i]), outputs[output].typical_size) ? error : 0;
      });
    }
    first = std::exchange(second, std::move(third));
  }
}

}  // namespace opvet::vetting
