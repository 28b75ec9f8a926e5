#include "check/oracle/edges.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "check/oracle/nudge.hpp"
#include "check/problem/numbers.hpp"

namespace opvet::vetting {
namespace {

Direction direction_of(std::uint64_t draw) {
  constexpr std::array regular = {Direction::outward, Direction::inward, Direction::rising, Direction::falling};
  constexpr std::array irregular = {Direction::random, Direction::rows, Direction::random, Direction::columns,
                                    Direction::rows};
  return draw < regular.size() ? regular.at(draw) : irregular.at(draw % irregular.size());
}

}  // namespace

void measure_extremes(const Truth& truth, std::span<Measured> outputs, double rounding, int from, int until) {
  for (std::size_t output = 0; from == 0 && output < outputs.size(); ++output) {
    outputs[output].least.assign(truth.values(output).begin(), truth.values(output).end());
    outputs[output].most = outputs[output].least;
  }
  for (std::uint64_t draw = from; std::cmp_less(draw, until); ++draw) {
    const Nudge nudge{rounding, direction_of(draw), 200 + draw, truth.assumed.any_tie ? 0x1p-100 : 0};
    const std::optional<Results> results = truth.elsewhere(nudged(truth.problem, truth.inputs, nudge));
    for (std::size_t output = 0; results && output < outputs.size(); ++output) {
      Measured& measured = outputs[output];
      const std::span<const double> values = parts((*results)[output]);
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isfinite(values[i])) measured.flags[i] |= Behaviour::singular;
        measured.least[i] = std::fmin(measured.least[i], values[i]);
        measured.most[i] = std::fmax(measured.most[i], values[i]);
      }
    }
  }
}

void find_ties(const Truth& truth, std::span<Measured> outputs) {
  constexpr double speck = 0x1p-38;
  for (std::uint64_t draw = 0; draw < 8; ++draw) {
    const Nudge nudge{speck, direction_of(draw), 300 + draw};
    const std::optional<Results> results = truth.elsewhere(nudged(truth.problem, truth.inputs, nudge));
    for (std::size_t output = 0; results && output < outputs.size(); ++output) {
      const std::span<const double> before = truth.values(output);
      const std::span<const double> after = parts((*results)[output]);
      for (std::size_t i = 0; i < before.size(); ++i) {
        if (is_steep(before[i], after[i], 1024 * speck)) outputs[output].flags[i] |= Behaviour::tie;
      }
    }
  }
}

void find_nan_independence(const Truth& truth, std::span<Measured> outputs) {
  const auto with = [&](double stand_in) {
    return truth.elsewhere(changed(truth.problem, truth.inputs, [&](std::size_t /*input*/, auto values) {
      std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, stand_in);
    }));
  };
  const std::array results = {with(-100), with(0.3), with(100)};
  if (!results[0] || !results[1] || !results[2]) return;
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const std::span<const double> low = parts((*results[0])[output]);
    const std::span<const double> middle = parts((*results[1])[output]);
    const std::span<const double> high = parts((*results[2])[output]);
    for (std::size_t i = 0; i < low.size(); ++i) {
      if (low[i] == middle[i] && middle[i] == high[i]) outputs[output].flags[i] |= Behaviour::ignores_nan;
    }
  }
}

void find_cancelled_inputs(const Truth& truth, std::span<Measured> outputs) {
  const Inputs moved = nudged(truth.problem, truth.inputs, {.step = 0x1.3p-8, .draw = 500});
  for (std::size_t input = 0; input < moved.values.size(); ++input) {
    const Tensor& value = moved.values[input];
    if (!is_inexact(value.dtype()) || std::ranges::count(value.shape(), 1) == 0) continue;
    Inputs other = truth.inputs;
    other.values[input] = value;
    const std::optional<Results> results = truth.elsewhere(other);
    for (std::size_t output = 0; results && output < outputs.size(); ++output) {
      const auto stays = [](double a, double b) { return same_value(a, b) || std::abs(a - b) < 0x1p-40; };
      if (std::ranges::equal(truth.values(output), parts((*results)[output]), stays)) {
        outputs[output].cancels_an_input = true;
      }
    }
  }
}

}  // namespace opvet::vetting
