#include "check/oracle/tolerance.hpp"

#include <algorithm>

#include "check/numbers.hpp"
#include "tensor/convert.hpp"

namespace opvet::vetting {
namespace {

constexpr double float32_epsilon = 0x1p-23;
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
  const auto broadcast = [](Layout layout) { return layout.kind == Layout::broadcast; };
  const auto listed = [](const Input& input) { return !input.scalar && !input.argument.one_of.empty(); };
  return family == Family::constant || family == Family::ones || family == Family::zeros || family == Family::few ||
         family == Family::offset || family == Family::halfway || family == Family::tiny ||
         std::ranges::any_of(truth.of.layouts, broadcast) || std::ranges::any_of(truth.problem.inputs, listed);
}

/// The coarsest epsilon among the float tensors that go in; 0 with none.
double input_epsilon(const Truth& truth) {
  double epsilon = 0;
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
      elementwise_(elementwise),
      whole_(!is_inexact(truth.dtype(output))),
      gradient_(truth.output(output).gradient) {
  const FloatFormat format = float_format(truth.dtype(output));
  const double going_in = input_epsilon(truth);
  const double coming_out = whole_ ? going_in : format.epsilon();
  // A float64 kernel is no more exact than the reference, so the two errors add.
  epsilon_ = std::max(going_in, coming_out) < float32_epsilon ? 0x1p-51 : float32_epsilon;
  intermediate_ = std::min({going_in, coming_out, bfloat16_epsilon});
  if (intermediate_ <= epsilon_) intermediate_ = 0;
  intermediate_ = std::max(intermediate_, truth.assumed.intermediate_epsilon);

  // A reference that narrows its own result is only that exact.
  const DType given = truth.result(output).dtype();
  const double own = is_inexact(given) && given != wide_dtype(given) ? float_format(given).epsilon() : 0;
  if (own > 0) epsilon_ = 2 * float32_epsilon;

  terms_ = elementwise ? 1 : term_count(truth, truth.output(output));
  const bool narrow_sums = truth.assumed.accumulator_epsilon > float32_epsilon;
  const double growth = 4 + 2 * std::sqrt(terms_) + (has_alike_terms(truth) || narrow_sums ? terms_ / 2 : 0);
  accumulation_ = std::max(epsilon_, truth.assumed.accumulator_epsilon) * (elementwise ? 8 : growth);
  size_share_ = elementwise ? 0.5 : 1;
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
  allowed += intermediate_ * (elementwise_ ? 0.5 * std::max(sensitivity - std::abs(expected), 0.0) : 3 * sensitivity);
  return allowed + noise_term(i, measured) + cancellation_term(i, measured);
}

double DerivedTolerance::noise_term(std::size_t i, const Measured& measured) const {
  if (measured.noise.empty()) return 0;
  const double noise = 4 * (elementwise_ ? measured.noise[i] : std::max(measured.noise[i], measured.typical_noise));
  // A backward pass reads rounded results, and a model has weights that cannot be nudged. Both lose in 16 bits what
  // the reference loses in float32, scaled up.
  const double scaled = noise * intermediate_ / float32_epsilon;
  if (gradient_) return noise + scaled;
  const bool model = !truth_.problem.options.examples.empty() && !elementwise_;
  return noise + (model ? std::min(scaled, 8 * intermediate_ * measured.typical_size) : 0);
}

/// gelu(-5) is computed as x * (1 + erf) / 2, which leaves an error the size of an ULP of gelu(5). That is granted
/// to operations that grow no faster than their inputs, which leaves out exp.
double DerivedTolerance::cancellation_term(std::size_t i, const Measured& measured) const {
  if (measured.mirrored.data() == nullptr) return 0;
  if (!input_scale_) {
    input_scale_ = terms_;
    for (const Tensor& input : truth_.inputs.values) {
      if (!is_inexact(input.dtype()) || input.shape().empty()) continue;
      const Tensor wide = as_wide(input);
      if (elementwise_ && input.shape() == measured.mirrored.shape()) {
        wide_inputs_.push_back(wide);
        continue;
      }
      double largest = 1;
      for (const double value : parts(wide)) largest = std::fmax(largest, std::abs(value));
      *input_scale_ *= largest;
    }
  }
  double scale = *input_scale_;
  double largest = wide_inputs_.empty() ? scale : 0;
  for (const Tensor& input : wide_inputs_) {
    const double size = std::abs(static_cast<const double*>(input.data())[i]);
    scale *= std::max(size, 1.0);
    largest = std::max(largest, size);
  }
  const double mirrored = std::abs(static_cast<const double*>(measured.mirrored.data())[i]);
  if (largest < 1 || !(mirrored <= 2 * scale)) return 0;
  // Far out, such functions have reached their limit exactly.
  return 4 * epsilon_ * (wide_inputs_.size() == 1 ? std::min(mirrored, 64 * *input_scale_) : mirrored);
}

}  // namespace opvet::vetting
