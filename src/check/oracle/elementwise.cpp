#include "check/oracle/elementwise.hpp"

#include <algorithm>

#include "check/inputs/reference.hpp"
#include "check/oracle/measured.hpp"
#include "check/oracle/nudge.hpp"
#include "check/oracle/truth.hpp"
#include "check/problem/numbers.hpp"

namespace opvet::vetting {
namespace {

/// Irregular, so that no window or stride can line up with it.
bool is_moved(std::size_t position) { return (0x6B52D9A1C7E4385DULL >> (position + position / 64) % 64 & 1) != 0; }

/// An input with a dimension that the output lacks is reduced over.
bool reduces(const Problem& problem, const Output& output, const Point& point) {
  for (std::size_t i = 0; output.axes && i < problem.dimensions.size(); ++i) {
    if (point.sizes[i] > 1 && !output.uses(problem.axes.size() + i)) return true;
  }
  return false;
}

bool is_elementwise(const Truth& truth, std::size_t output) {
  const Problem& problem = truth.problem;
  const Shape& shape = truth.result(output).shape();
  if (is_complex(truth.dtype(output)) || reduces(problem, truth.output(output), truth.of.point)) return false;
  const auto alike = [&](const Tensor& input) { return input.shape() == shape; };
  const auto unfit = [&](const Tensor& input) {
    return input.size() > element_count(shape) || is_complex(input.dtype());
  };
  if (std::ranges::none_of(truth.inputs.values, alike) || std::ranges::any_of(truth.inputs.values, unfit)) return false;
  // Both halves in turn: either may hold the one element, such as a maximum, that the others depend on.
  for (const bool half : {true, false}) {
    const auto others =
        truth.elsewhere(changed(problem, truth.inputs, [&](std::size_t input, std::span<double> values) {
          for (std::size_t i = 0; i < values.size() && alike(truth.inputs.values[input]); ++i) {
            if (is_moved(i) == half) values[i] *= 0.75;
          }
        }));
    if (!others) return false;
    const std::span<const double> before = truth.values(output);
    const std::span<const double> after = parts((*others)[output]);
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (is_moved(i) != half && !same_value(before[i], after[i])) return false;
    }
  }
  return true;
}

}  // namespace

Elementwise::Elementwise(const Problem& problem, const std::vector<PlannedCase>& plan) : problem_(problem) {
  for (const PlannedCase& planned : plan) {
    const Case& candidate = planned.what;
    const auto same_choices = [&](const Case& probe) { return probe.point.choices == candidate.point.choices; };
    const bool small =
        std::ranges::all_of(candidate.point.sizes, [](std::int64_t size) { return size > 1 && size < 64; });
    const bool adds = candidate.probe == Probe::stale || (small && std::ranges::none_of(probes_, same_choices));
    if (adds && probes_.size() < 12) probes_.push_back(candidate.with_plain_layout());
  }
}

const std::vector<bool>& Elementwise::answers() {
  if (answers_) return *answers_;
  answers_.emplace();
  for (Case probe : probes_) {
    probe.family = Family::normal;
    try {
      std::optional<Inputs> inputs = make_inputs(problem_, probe, {});
      if (!inputs) continue;
      const Truth truth(problem_, problem_.assumed, probe, std::move(*inputs));
      answers_->resize(truth.count(), true);
      for (std::size_t i = 0; i < truth.count(); ++i) (*answers_)[i] = (*answers_)[i] && is_elementwise(truth, i);
      if (std::ranges::count(*answers_, true) == 0) break;
    } catch (const Raised&) {
      continue;
    }
  }
  return *answers_;
}

bool Elementwise::operator()(std::size_t output) { return output < answers().size() && answers()[output]; }

bool Elementwise::all() { return !answers().empty() && std::ranges::count(answers(), false) == 0; }

}  // namespace opvet::vetting
