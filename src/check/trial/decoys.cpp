#include "check/trial/decoys.hpp"

#include <algorithm>
#include <cmath>

#include "check/inputs/reference.hpp"
#include "check/problem/numbers.hpp"
#include "report/findings.hpp"
#include "tensor/convert.hpp"
#include "tensor/float_format.hpp"

namespace opvet::vetting {
namespace {

constexpr std::array<std::string_view, 4> decoy_names = {"all zeros", "a copy of the input", "the reference scaled up",
                                                         "the reference shifted by one element"};

/// By more than rounding, at a value that is finite in the dtype.
bool differs(std::span<const double> decoy, std::span<const double> expected, DType dtype) {
  const FloatFormat format = float_format(dtype);
  const double epsilon = is_inexact(dtype) ? format.epsilon() : 0;
  // The reference has rounding errors of its own, which show where the true value is zero.
  const double least =
      is_inexact(dtype) ? std::ldexp(1.0, format.min_exponent) + 0x1p-30 * root_mean_square(expected) : 0.5;
  for (std::size_t i = 0; i < decoy.size(); ++i) {
    const double size = std::abs(expected[i]);
    if (size <= format.largest && std::abs(decoy[i] - expected[i]) > 2 * epsilon * size + least) return true;
  }
  return false;
}

bool is_restricted(const Input& input) {
  const Argument& argument = input.argument;
  return !input.scalar &&
         (argument.low || argument.high || argument.custom || !argument.one_of.empty() || input.example);
}

/// Whether it holds one value everywhere and in every case, as a placeholder of zeros or ones does.
bool is_placeholder(const Input& input) {
  const Argument& argument = input.argument;
  const bool drawn = argument.low || argument.high || argument.custom || !argument.one_of.empty() || input.index_bound;
  if (!input.example || drawn || argument.derived) return false;
  const Tensor wide = as_wide(copy_of(*input.example));
  return std::ranges::adjacent_find(parts(wide), std::not_equal_to()) == parts(wide).end();
}

}  // namespace

std::optional<Tensor> Decoys::wrong_decoy(Kind kind, const Truth& truth, std::size_t output) {
  const DType dtype = truth.dtype(output);
  const Tensor& expected = truth.result(output);
  const auto fits = [&](const Tensor& value) {
    return value.shape() == expected.shape() && is_complex(value.dtype()) == is_complex(dtype);
  };
  const auto source = std::ranges::find_if(truth.inputs.values, fits);
  if (expected.size() == 0 || (kind == input && source == truth.inputs.values.end())) return std::nullopt;
  Tensor decoy = converted(kind == input ? *source : expected, wide_dtype(dtype));
  const std::span<double> values = parts(decoy);
  const double factor = 1 + std::max(0.125, is_inexact(dtype) ? 4 * float_format(dtype).epsilon() : 0);
  if (kind == zeros) std::ranges::fill(values, 0);
  if (kind == scaled) std::ranges::transform(values, values.begin(), [&](double value) { return value * factor; });
  if (kind == shifted) std::ranges::rotate(values, values.end() - 1);
  // Only finite values may tell the decoy from the reference: a NaN is refused under any tolerance.
  const std::span<const double> right = truth.values(output);
  const double largest = float_format(dtype).largest;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!(std::abs(right[i]) <= largest && std::abs(values[i]) <= largest)) values[i] = right[i];
  }
  decoy = truth.normalised(output, converted(decoy, dtype));
  return differs(parts(as_wide(decoy)), right, dtype) ? std::optional(decoy) : std::nullopt;
}

void Decoys::observe(Oracle& oracle, const std::vector<Judgement>& judgements) {
  const Truth& truth = oracle.truth;
  watch_inputs(truth);
  for (std::size_t output = 0; output < truth.count(); ++output) {
    if (output == outputs_.size()) outputs_.push_back({truth.output(output).name});
    OutputScore& score = outputs_[output];
    score.finite += judgements[output].finite;
    const bool costly = truth.result(output).size() > 4096 && score.tried >= 8;
    if (costly || (truth.output(output).rule.atol && is_scaled_up(truth.of.family))) continue;
    ++score.tried;
    for (const Kind kind : {zeros, input, scaled, shifted}) {
      Score& decoy_score = score.decoys.at(kind);
      const std::optional<Tensor> decoy = decoy_score.refused ? std::nullopt : wrong_decoy(kind, truth, output);
      if (!decoy) continue;
      ++decoy_score.wrong;
      const std::span<const double> right = truth.values(output);
      const double largest = float_format(truth.dtype(output)).largest;
      decoy_score.refused = std::ranges::any_of(oracle.judge(output, *decoy).wrong,
                                                [&](std::size_t i) { return std::abs(right[i]) <= largest; });
    }
  }
}

void Decoys::watch_inputs(const Truth& truth) {
  if (!ordinary_ && truth.of.family == Family::normal && !is_empty(truth.problem, truth.of.point)) ordinary_ = truth.of;
  has_fraction_.resize(truth.inputs.values.size());
  has_nonzero_.resize(truth.inputs.values.size());
  for (std::size_t i = 0; i < truth.inputs.values.size(); ++i) {
    const Tensor& value = truth.inputs.values[i];
    if (truth.problem.inputs[i].scalar) {
      has_fraction_[i] = has_fraction_[i] || exact_at(value, 0) != std::floor(exact_at(value, 0));
    } else if (!has_nonzero_[i]) {
      has_nonzero_[i] = std::ranges::any_of(bytes_of(value), [](std::byte byte) { return byte != std::byte{0}; });
    }
  }
}

/// A decoy that was right in every case is harmless if it is right everywhere, as the input is for a copy. If the
/// declared ranges made it right, they hide what the kernel does.
std::optional<Finding> Decoys::blind_spot(std::size_t output, Kind kind) {
  if (!ordinary_ || std::ranges::none_of(bench_.problem.inputs, is_restricted)) return std::nullopt;
  for (const Family family : {Family::normal, Family::wide}) {
    Case wider = *ordinary_;
    wider.family = family;
    try {
      const Truth truth(bench_.problem, bench_.problem.assumed, wider,
                        *bench_.inputs_of(wider, {.unrestricted = true}));
      if (output >= truth.count() || !wrong_decoy(kind, truth, output)) continue;
    } catch (const Raised&) {
      continue;
    }
    return weak_finding(
        outputs_[output].name,
        fmt::format("on these inputs {} is the right answer, so they cannot show a fault", decoy_names.at(kind)),
        "widen the ranges, generators or examples");
  }
  return std::nullopt;
}

std::optional<Finding> Decoys::whole_scalar(std::size_t input) {
  const Input& item = bench_.problem.inputs[input];
  if (!ordinary_ || !item.scalar || item.dtype != DType::float64 || item.example || has_fraction_[input]) return {};
  try {
    const Truth truth(bench_.problem, bench_.problem.assumed, *ordinary_, *bench_.inputs_of(*ordinary_));
    Inputs other = truth.inputs;
    other.values[input] = copy_of(other.values[input]);
    parts(other.values[input])[0] += 0.5;
    const std::optional<std::vector<Tensor>> results = truth.elsewhere(other);
    for (std::size_t i = 0; results && i < truth.count(); ++i) {
      if (!differs(parts((*results)[i]), truth.values(i), truth.dtype(i))) continue;
      return weak_finding(item.name,
                          "it was a whole number in every case, so a kernel that drops its fraction would pass",
                          "add a value with a fraction, or declare it as `int`");
    }
  } catch (const Raised&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::vector<Finding> Decoys::weaknesses() {
  std::vector<Finding> found;
  const auto add = [&](std::optional<Finding> finding) {
    if (finding) found.push_back(std::move(*finding));
    return finding.has_value();
  };
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    const OutputScore& score = outputs_[output];
    if (score.finite == 0) {
      add(weak_finding(score.name, "no finite value was compared: the reference gave only NaN, infinities or nothing",
                       "give the inputs ranges and sizes on which the operation is defined"));
      continue;
    }
    for (const Kind kind : {zeros, input, scaled, shifted}) {
      const Score& decoy = score.decoys.at(kind);
      if (decoy.wrong > 0 && !decoy.refused) {
        add(weak_finding(
            score.name, fmt::format("the tolerance accepts {} in every case", decoy_names.at(kind)),
            "tighten the tolerance, or leave it out to have it derived; or use inputs that give larger results"));
        break;
      }
      if (decoy.wrong == 0 && kind <= input && add(blind_spot(output, kind))) break;
    }
  }
  for (std::size_t i = 0; i < has_fraction_.size(); ++i) {
    const Input& item = bench_.problem.inputs[i];
    add(whole_scalar(i));
    if (!item.scalar && !has_nonzero_[i] && !item.example && !item.index_bound && item.argument.one_of.empty() &&
        !item.argument.derived && found.empty()) {
      add(weak_finding(item.name, "it held only zeros in every case", "widen its range, or draw integers as integers"));
    }
  }
  const auto never_varies = [](const Input& input) { return input.cotangent_of || is_placeholder(input); };
  if (found.empty() && !bench_.problem.inputs.empty() && std::ranges::all_of(bench_.problem.inputs, never_varies)) {
    add(weak_finding("examples", "each holds a single value, so every case had the same values",
                     "give examples like the real data, or a Range in `args`"));
  }
  return found;
}

}  // namespace opvet::vetting
