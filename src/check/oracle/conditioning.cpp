#include "check/oracle/conditioning.hpp"

#include <algorithm>
#include <cmath>

#include "check/numbers.hpp"
#include "check/oracle/nudge.hpp"
#include "tensor/convert.hpp"

namespace opvet::vetting {
namespace {

constexpr std::array directions = {Direction::outward, Direction::inward, Direction::rising, Direction::falling};

/// Leaves out what is not finite, or would not be once squared.
double root_mean_square(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += std::abs(value) < 1e150 ? value * value : 0;
  return values.empty() ? 0 : std::sqrt(sum / static_cast<double>(values.size()));
}

bool same_value(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// Whether the result moved further than a well-conditioned one would.
bool is_steep(double before, double after, double step) {
  return !(std::abs(after - before) <= 256 * step * std::min(std::abs(before), std::abs(after))) &&
         !same_value(before, after);
}

}  // namespace

Conditioning::Conditioning(const Truth& truth)
    : truth_(truth),
      outputs_(truth.count()),
      // Large enough to be seen by a reference that rounds to float32 on the way.
      step_(real_dtype(truth.problem.builds[truth.of.build].dtype) == DType::float64 ? 0x1p-36 : 0x1p-18) {}

void Conditioning::measure(Level level, double rounding) {
  const auto reaches = [&](Level next) { return level_ < next && level >= next; };
  if (reaches(glance)) {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      outputs_[i].movement.resize(truth_.values(i).size());
      outputs_[i].flags.resize(truth_.values(i).size());
      outputs_[i].typical_size = root_mean_square(truth_.values(i));
    }
    draw_sensitivity(2);
  }
  if (reaches(study)) {
    draw_sensitivity(6);
    measure_noise(truth_.inputs, true);
    measure_mirror();
  }
  if (reaches(last_word)) {
    draw_sensitivity(16);
    for (std::uint64_t draw = 0; draw < 4; ++draw) {
      Inputs nearby = nudged(truth_.problem, truth_.inputs, {.step = 0x1.3p-11 * double(draw + 1), .draw = 100 + draw});
      nearby = changed(truth_.problem, nearby, [](std::size_t /*input*/, std::span<double> values) {
        for (double& value : values) value = static_cast<float>(value);
      });
      measure_noise(nearby, false);
    }
    measure_extremes(rounding);
    find_ties();
    if (!is_finite(truth_.of.family)) find_nan_independence();
  }
  level_ = std::max(level_, level);
}

/// A smooth result moves 16 times as far for 16 times the step. One that does not has jumped, and its movement says
/// nothing about rounding.
void Conditioning::draw_sensitivity(int until) {
  for (; draws_ < until; ++draws_) {
    const auto at = [&](double step) {
      return truth_.elsewhere(nudged(truth_.problem, truth_.inputs, {.step = step, .draw = std::uint64_t(draws_)}));
    };
    const std::optional<Results> near = at(step_);
    if (!near) continue;
    std::optional<std::optional<Results>> far;
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      Measured& measured = outputs_[output];
      const std::span<const double> before = truth_.values(output);
      const std::span<const double> after = parts((*near)[output]);
      const bool whole = !is_inexact(truth_.dtype(output));
      const double* further = nullptr;
      for (std::size_t i = 0; i < before.size(); ++i) {
        const double moved = std::abs(after[i] - before[i]);
        if (is_steep(before[i], after[i], whole ? 0 : step_)) {
          if (!far) far = at(16 * step_);
          if (further == nullptr && *far) further = parts((**far)[output]).data();
          if (whole || further == nullptr || !(std::abs(further[i] - before[i]) > 3 * moved)) {
            measured.flags[i] |= Behaviour::jumps;
            continue;
          }
        }
        if (moved < HUGE_VAL) measured.movement[i] += moved / step_;
      }
      ++measured.draws;
    }
  }
  for (Measured& measured : outputs_) {
    measured.typical_sensitivity = 1.25 * root_mean_square(measured.movement) / std::max(measured.draws, 1);
  }
}

void Conditioning::measure_noise(const Inputs& at, bool is_case) {
  if (step_ < 0x1p-23) return;  // A float64 kernel is owed nothing for what float32 loses.
  const std::optional<Results> narrow = truth_.elsewhere(at, true);
  const std::optional<Results> wide = narrow && !is_case ? truth_.elsewhere(at) : std::nullopt;
  if (!narrow || (!is_case && !wide)) return;
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    Measured& measured = outputs_[output];
    const std::span<const double> exact = is_case ? truth_.values(output) : parts((*wide)[output]);
    const std::span<const double> rounded = parts((*narrow)[output]);
    if (is_case) measured.in_float32 = (*narrow)[output];
    measured.noise.resize(exact.size());
    for (std::size_t i = 0; i < exact.size(); ++i) {
      const double error = std::abs(rounded[i] - exact[i]);
      if (error < HUGE_VAL) measured.noise[i] = std::max(measured.noise[i], error);
    }
    measured.typical_noise = root_mean_square(measured.noise);
  }
}

void Conditioning::measure_mirror() {
  const auto results = truth_.elsewhere(changed(truth_.problem, truth_.inputs, [&](std::size_t input, auto values) {
    // An input with a declared range or structure may be invalid once negated.
    const Input& item = truth_.problem.inputs[input];
    if (item.argument.custom || item.argument.derived || item.argument.low >= 0.0) return;
    for (double& value : values) value = -value;
  }));
  for (std::size_t output = 0; results && output < outputs_.size(); ++output) {
    outputs_[output].mirrored = (*results)[output];
  }
}

void Conditioning::measure_extremes(double rounding) {
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    outputs_[output].least.assign(truth_.values(output).begin(), truth_.values(output).end());
    outputs_[output].most = outputs_[output].least;
  }
  for (std::uint64_t draw = 0; draw < 20; ++draw) {
    const Nudge nudge{rounding, draw < directions.size() ? directions.at(draw) : Direction::random, 200 + draw,
                      truth_.assumed.any_tie};
    const std::optional<Results> results = truth_.elsewhere(nudged(truth_.problem, truth_.inputs, nudge));
    for (std::size_t output = 0; results && output < outputs_.size(); ++output) {
      Measured& measured = outputs_[output];
      const std::span<const double> values = parts((*results)[output]);
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isfinite(values[i])) measured.flags[i] |= Behaviour::singular;
        measured.least[i] = std::fmin(measured.least[i], values[i]);
        measured.most[i] = std::fmax(measured.most[i], values[i]);
      }
    }
  }
}

void Conditioning::find_ties() {
  constexpr double speck = 0x1p-38;
  for (std::uint64_t draw = 0; draw < 8; ++draw) {
    const Nudge nudge{speck, draw < directions.size() ? directions.at(draw) : Direction::random, 300 + draw};
    const std::optional<Results> results = truth_.elsewhere(nudged(truth_.problem, truth_.inputs, nudge));
    for (std::size_t output = 0; results && output < outputs_.size(); ++output) {
      const std::span<const double> before = truth_.values(output);
      const std::span<const double> after = parts((*results)[output]);
      for (std::size_t i = 0; i < before.size(); ++i) {
        if (is_steep(before[i], after[i], 1024 * speck)) outputs_[output].flags[i] |= Behaviour::tie;
      }
    }
  }
}

/// A reference that multiplies by a mask spreads NaN to results that do not depend on it; a kernel need not.
void Conditioning::find_nan_independence() {
  const auto with = [&](double stand_in) {
    return truth_.elsewhere(changed(truth_.problem, truth_.inputs, [&](std::size_t /*input*/, auto values) {
      std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, stand_in);
    }));
  };
  const std::array results = {with(-100), with(0.3), with(100)};
  if (!results[0] || !results[1] || !results[2]) return;
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    const std::span<const double> low = parts((*results[0])[output]);
    const std::span<const double> middle = parts((*results[1])[output]);
    const std::span<const double> high = parts((*results[2])[output]);
    for (std::size_t i = 0; i < low.size(); ++i) {
      if (low[i] == middle[i] && middle[i] == high[i]) outputs_[output].flags[i] |= Behaviour::ignores_nan;
    }
  }
}

}  // namespace opvet::vetting
