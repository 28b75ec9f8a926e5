#include "check/oracle/nudge.hpp"

#include <cmath>

#include "check/numbers.hpp"
#include "tensor/random.hpp"

namespace opvet::vetting {

Inputs changed(const Problem& problem, const Inputs& inputs,
               const std::function<void(std::size_t, std::span<double>)>& change) {
  Inputs result = inputs;
  for (std::size_t i = 0; i < inputs.values.size(); ++i) {
    Tensor& value = result.values[i];
    if (problem.inputs[i].scalar || !is_inexact(value.dtype())) continue;
    value = converted(value, wide_dtype(value.dtype()));
    change(i, parts(value));
  }
  return result;
}

Inputs nudged(const Problem& problem, const Inputs& inputs, const Nudge& nudge) {
  Inputs start = inputs;
  if (nudge.direction == Direction::random) {
    start.weight_step = nudge.step;
    start.weight_draw = nudge.draw;
  }
  return changed(problem, start, [&](std::size_t input, std::span<double> values) {
    if (nudge.direction == Direction::random) {
      std::vector<std::uint64_t> bits(values.size() / 64 + 1);
      fill_bits({inputs.seed, (nudge.draw + 1) << 32 | input}, bits);
      const std::array factors = {1 - nudge.step, 1 + nudge.step};
      for (std::size_t i = 0; i < values.size(); ++i) values[i] *= factors[bits[i / 64] >> i % 64 & 1];
      return;
    }
    const bool ramp = nudge.direction == Direction::rising || nudge.direction == Direction::falling;
    const double step =
        nudge.direction == Direction::outward || nudge.direction == Direction::rising ? nudge.step : -nudge.step;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double size = values[i] == 0 && nudge.moves_zeros ? 0x1p-100 : std::abs(values[i]);
      const double share = static_cast<double>(2 * i + 1) / static_cast<double>(values.size()) - 1;
      if (std::isfinite(size)) values[i] += step * (ramp ? size * share : values[i]);
    }
  });
}

}  // namespace opvet::vetting
