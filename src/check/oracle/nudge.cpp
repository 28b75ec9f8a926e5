#include "check/oracle/nudge.hpp"

#include <array>
#include <cmath>

#include "check/problem/numbers.hpp"
#include "tensor/random.hpp"

namespace opvet::vetting {
namespace {

void move_at_random(std::span<double> values, const Shape& shape, const Nudge& nudge,
                    std::span<const std::uint64_t> bits) {
  const std::array steps = {-nudge.step, nudge.step};
  const auto move = [&](auto group_of) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t group = group_of(i);
      const double step = steps[bits[group / 64] >> group % 64 & 1];
      const double size = values[i] == 0 ? nudge.zero_size : values[i];
      if (size != 0 && std::isfinite(size)) values[i] += step * size;
    }
  };
  const std::size_t width = shape.empty() ? 1 : shape.back();
  if (nudge.direction == Direction::random) move([](std::size_t i) { return i; });
  if (nudge.direction == Direction::rows) move([&](std::size_t i) { return i / width; });
  if (nudge.direction == Direction::columns) move([&](std::size_t i) { return i % width; });
}

}  // namespace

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
    if (nudge.direction <= Direction::columns) {
      std::vector<std::uint64_t> bits(values.size() / 64 + 1);
      fill_bits({inputs.seed, (nudge.draw + 1) << 32 | input}, bits);
      return move_at_random(values, inputs.values[input].shape(), nudge, bits);
    }
    const bool ramp = nudge.direction == Direction::rising || nudge.direction == Direction::falling;
    const double step =
        nudge.direction == Direction::outward || nudge.direction == Direction::rising ? nudge.step : -nudge.step;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double size = values[i] == 0 ? nudge.zero_size : std::abs(values[i]);
      const double share = static_cast<double>(2 * i + 1) / static_cast<double>(values.size()) - 1;
      if (std::isfinite(size)) values[i] += step * (ramp ? size * share : values[i]);
    }
  });
}

}  // namespace opvet::vetting
