#include "check/oracle/tolerance.hpp"

#include <algorithm>

#include "check/problem/numbers.hpp"
#include "tensor/convert.hpp"

namespace opvet::vetting {
namespace {

constexpr double float32_epsilon = 0x1p-23;
constexpr double float16_epsilon = 0x1p-10;
constexpr double bfloat16_epsilon = 0x1p-7;

/// An upper estimate of the terms that are summed for one output element.
double term_count(const Truth& truth, const Output& output) {
  double longest = 1;
  double largest = 1;
  for (const Tensor& input : truth.inputs.values) {
    for (const std::int64_t size : input.shape()) longest = std::max(longest, static_cast<double>(size));
    largest = std::max(largest, static_cast<double>(input.size()));
  }
  double reduced = 1;
  for (std::size_t i = 0; output.axes && i < truth.of.point.sizes.size(); ++i) {
    if (!output.uses(truth.problem.axes.size() + i)) reduced *= static_cast<double>(truth.of.point.sizes[i]);
  }
  return std::max(longest, reduced > 1 ? std::min(reduced, largest) : std::min(largest, 16384.0));
}

/// Where terms are alike, so are their rounding errors, which then add up instead of cancelling.
bool has_alike_terms(const Truth& truth) {
  const Family family = truth.of.family;
  const auto listed = [](const Input& input) { return !input.scalar && !input.argument.one_of.empty(); };
  return family == Family::constant || family == Family::ones || family == Family::zeros || family == Family::few ||
         family == Family::offset || family == Family::halfway || family == Family::tiny || truth.of.broadcasts() ||
         std::ranges::any_of(truth.problem.inputs, listed);
}

/// The error of a sum in any order, in epsilons.
double growth(double terms, bool alike) { return 4 + 2 * std::sqrt(terms) + (alike ? terms / 2 : 0); }

/// The coarsest epsilon among the float tensors that go in, a model's weights included; 0 with none.
double input_epsilon(const Truth& truth) {
  const DType of_case = truth.problem.builds[truth.of.build].dtype;
  double epsilon = truth.problem.job.nudge_weights && is_inexact(of_case) ? float_format(of_case).epsilon() : 0;
  for (std::size_t i = 0; i < truth.inputs.values.size(); ++i) {
    const DType dtype = truth.inputs.values[i].dtype();
    if (!truth.problem.inputs[i].scalar && is_inexact(dtype))
      epsilon = std::max(epsilon, float_format(dtype).epsilon());
  }
  return epsilon;
}

}  // namespace

DerivedTolerance::DerivedTolerance(const Truth& truth, std::size_t output, bool elementwise)
    : truth_(truth),
      shape_(truth.result(output).shape()),
      operands_(std::ranges::count_if(truth.inputs.values, [](const Tensor& input) { return !input.shape().empty(); })),
      elementwise_(elementwise),
      whole_(!is_inexact(truth.dtype(output))),
      gradient_(truth.output(output).gradient) {
  const FloatFormat format = float_format(truth.dtype(output));
  const double going_in = input_epsilon(truth);
  const double coming_out = whole_ ? going_in : format.epsilon();
  // A float64 kernel is no more exact than the reference, so the two errors add.
  epsilon_ = std::max(going_in, coming_out) < float32_epsilon ? 0x1p-51 : float32_epsilon;
  // A model rounds between its layers, whatever the dtype of its last.
  const bool layered = static_cast<bool>(truth.problem.job.nudge_weights);
  intermediate_ = std::min({going_in, layered ? going_in : coming_out, bfloat16_epsilon});
  if (intermediate_ <= epsilon_) intermediate_ = 0;
  intermediate_ = std::max(intermediate_, truth.assumed.intermediate_epsilon);

  // A reference that narrows its own result is only that exact.
  const DType given = truth.result(output).dtype();
  const double own = is_inexact(given) && given != wide_dtype(given) ? float_format(given).epsilon() : 0;
  if (own > 0) epsilon_ = 2 * float32_epsilon;

  terms_ = elementwise ? 1 : term_count(truth, truth.output(output));
  const bool narrow_sums = truth.assumed.accumulator_epsilon > float32_epsilon;
  alike_ = has_alike_terms(truth) || narrow_sums;
  accumulation_ = std::max(epsilon_, truth.assumed.accumulator_epsilon) * (elementwise ? 8 : growth(terms_, alike_));
  // Libraries do sum a few 16-bit values at a time, whose errors add up when they are alike.
  size_share_ = elementwise ? 0.5 : alike_ && terms_ > 16 ? 4 : 1;
  mixes_ = !elementwise || std::ranges::any_of(truth.inputs.values, [](const Tensor& input) {
    return is_integer(input.dtype()) && !input.shape().empty();
  });
  if (whole_) {
    size_share_ = 0;
    floor_ = is_inexact(given) ? 0.5 : 0;
    return;
  }
  output_epsilon_ = format.epsilon() + (own > float32_epsilon ? own : 0);
  smallest_normal_ = detail::power_of_two(std::max(format.min_exponent, -1022));
  // Hardware flushes the subnormals of formats with float32's range; float16 and narrower keep theirs.
  floor_ = format.min_exponent <= -126 ? smallest_normal_ : 0;
}

double DerivedTolerance::rounding_distance() const {
  return std::min(accumulation_ / 2 + (elementwise_ ? 0.75 : 1.5) * intermediate_, 0.125);
}

double DerivedTolerance::at(std::size_t i, double expected, const Measured& measured) const {
  if (whole_) return floor_;
  const double sensitivity = measured.sensitivity(i);
  double allowed = basic(expected);
  allowed += accumulation_ * (mixes_ ? std::max(sensitivity, measured.typical_sensitivity) : sensitivity);
  if (mixes_) allowed += 4 * epsilon_ * measured.typical_size;
  return allowed + intermediate_term(i, expected, measured) + noise_term(i, expected, measured) +
         cancellation_term(i, measured) + residue_term(measured) + underflow_term(i, measured);
}

/// What rounding the terms of a formula to 16 bits does to its result.
double DerivedTolerance::intermediate_term(std::size_t i, double expected, const Measured& measured) const {
  if (measured.draws == 0) return 0;
  if (!elementwise_) return intermediate_ * 3 * measured.sensitivity(i);
  if (is_chain()) return intermediate_ * std::max(measured.peak[i], std::abs(expected));
  // The argument may be rounded twice: a constant, and the product with it.
  return intermediate_ * std::max(measured.peak[i] - std::abs(expected), 0.0);
}

bool DerivedTolerance::is_chain() const { return operands_ > 1 || truth_.assumed.intermediate_epsilon > 0; }

/// A float16 intermediate that has become subnormal is off by half a step, which the inputs then multiply.
double DerivedTolerance::underflow_term(std::size_t i, const Measured& measured) const {
  if (intermediate_ != float16_epsilon || measured.least.empty()) return 0;
  return 0x1p-25 * std::min(scale_at(i), 256.0);
}

double DerivedTolerance::scale_at(std::size_t i) const {
  double scale = scales().of_whole_inputs;
  for (const Tensor& input : scales().aligned_inputs) {
    scale *= std::fmax(std::abs(static_cast<const double*>(input.data())[i]), 1.0);
  }
  return scale;
}

double DerivedTolerance::noise_term(std::size_t i, double expected, const Measured& measured) const {
  if (measured.noise.empty()) return 0;
  const double own = measured.noise[i];
  const double noise = 4 * (elementwise_ ? own : std::max(own, measured.typical_noise));
  // What the reference loses in float32, a kernel with 16-bit intermediates loses scaled up.
  const double scale = intermediate_ / float32_epsilon;
  // A backward pass reads rounded results.
  if (gradient_) return noise * (1 + scale);
  if (elementwise_)
    return noise + (is_chain() ? 2 * scale * std::max(own - 2 * epsilon_ * std::abs(expected), 0.0) : 0);
  // A function may hide weights that cannot be nudged.
  if (!truth_.problem.options.examples.empty() && !truth_.problem.job.nudge_weights) {
    return noise + std::min(noise * scale, 8 * intermediate_ * measured.typical_size);
  }
  // Noise far above that of a sum comes from cancellation, as after rounding a mean, or a sum whose logarithm is taken.
  // Other noise counts up to a limit only, or that of a long sum would excuse a narrow accumulator.
  const double terms = std::min(terms_, measured.fan_in);
  const bool cancels = own > epsilon_ * growth(terms, alike_) * std::abs(expected) / 3;
  const double limit =
      (terms <= 64 || truth_.assumed.intermediate_epsilon > 0 ? 3 : 0.5) * intermediate_ * measured.typical_size;
  // In 16 bits, terms that are alike become equal, and so do their errors.
  if (cancels) return noise + 2 * own * scale * (alike_ ? std::clamp(std::sqrt(terms), 1.0, 32.0) : 1);
  return noise + std::min(2 * own * scale, limit);
}

/// With no spread to divide by, a normalisation multiplies by 1 / sqrt(eps), which is about a thousand at most.
double DerivedTolerance::residue_term(const Measured& measured) const {
  if (!measured.cancels_an_input || elementwise_) return 0;
  return 0x1p11 * epsilon_ * scales().of_whole_inputs;
}

const DerivedTolerance::Scales& DerivedTolerance::scales() const {
  if (scales_) return *scales_;
  scales_ = Scales();
  for (const Tensor& input : truth_.inputs.values) {
    if (!is_inexact(input.dtype()) || input.shape().empty()) continue;
    const Tensor wide = as_wide(input);
    if (elementwise_ && input.shape() == shape_) {
      scales_->aligned_inputs.push_back(wide);
      continue;
    }
    double largest = 1;
    for (const double value : parts(wide)) largest = std::fmax(largest, std::abs(value));
    scales_->of_whole_inputs *= largest;
  }
  return *scales_;
}

/// gelu(-5) is computed as x * (1 + erf) / 2, which leaves an error the size of an ULP of gelu(5). That is granted
/// to operations that grow no faster than their inputs, which leaves out exp.
double DerivedTolerance::cancellation_term(std::size_t i, const Measured& measured) const {
  if (measured.mirrored.data() == nullptr) return 0;
  const auto& [of_whole_inputs, aligned_inputs] = scales();
  const double scale = terms_ * scale_at(i);
  double largest = aligned_inputs.empty() ? scale : 0;
  for (const Tensor& input : aligned_inputs)
    largest = std::max(largest, std::abs(static_cast<const double*>(input.data())[i]));
  const double mirrored = std::abs(static_cast<const double*>(measured.mirrored.data())[i]);
  if (largest < 1 || !(mirrored <= 2 * scale)) return 0;
  // Far out, such functions have reached their limit exactly.
  return 6 * epsilon_ * (aligned_inputs.size() == 1 ? std::min(mirrored, 64 * of_whole_inputs) : mirrored);
}

}  // namespace opvet::vetting
