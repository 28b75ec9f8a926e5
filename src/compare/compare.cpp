#include "opvet/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compare/diagnosis.hpp"
#include "compare/survey.hpp"
#include "report/findings.hpp"
#include "support/text.hpp"
#include "tensor/float_format.hpp"
#include "tensor/standard_arithmetic.hpp"

namespace opvet {
namespace {

void require_whole(const TensorView& view) {
  if (view.byte_strides.size() != view.shape.size()) {
    throw std::invalid_argument(fmt::format("the shape {} does not go with the strides {}", to_string(view.shape),
                                            to_string(view.byte_strides)));
  }
  if (view.size() > 0 && view.data == nullptr) {
    throw std::invalid_argument(fmt::format("a tensor of shape {} has no data", to_string(view.shape)));
  }
}

Finding shape_finding(std::string_view tensor, const Shape& actual, const Shape& expected) {
  std::string_view hint;
  if (std::ranges::is_permutation(actual, expected)) {
    hint = "; are the axes in another order?";
  } else if (element_count(actual) == element_count(expected)) {
    hint = "; the number of elements is the same";
  }
  return {.kind = "shape",
          .message = fmt::format("the shape{}{} is {}, but {} was expected{}", tensor.empty() ? "" : " of ", tensor,
                                 to_string(actual), to_string(expected), hint),
          .details = {{"actual", actual}, {"expected", expected}}};
}

Finding dtype_finding(std::string_view tensor, DType actual, DType expected) {
  return {.kind = "dtype",
          .message = fmt::format("the dtype{}{} is {}, but {} was expected", tensor.empty() ? "" : " of ", tensor,
                                 name(actual), name(expected)),
          .details = {{"actual", name(actual)}, {"expected", name(expected)}}};
}

/// `rule_on_scale` from a glance at a few elements, which for most tensors shows at once that the default is sound. It
/// is no looser than the rule for the true scale.
std::optional<Rule> rule_at_a_glance(const Rule& rule, DType dtype, const TensorView& expected) {
  const std::int64_t size = expected.size();
  std::optional<Rule> scaled;
  double largest = 0;
  for (std::int64_t index = 0; index < size; index += (size / 16) | 1) {
    if (const Number number = number_at(expected, index); is_finite(number))
      largest = std::max(largest, std::abs(number.real));
    if (scaled = rule_on_scale(rule, dtype, largest); !scaled) break;
  }
  return scaled;
}

/// For a pair that passes the rule: a finding if it does so only because its values are tiny.
std::optional<Finding> find_empty_pass(const TensorView& actual, const TensorView& expected, const Rule& rule,
                                       const CompareOptions& options) {
  const DType dtype = coarser(actual.dtype, expected.dtype);
  const double atol = rule.kind == Rule::Kind::ulp ? float_format(dtype).spacing_at(0) : rule.tolerance.atol;
  const double largest = largest_magnitude(expected, 2 * atol, options);
  const std::optional<Rule> scaled = rule_on_scale(rule, dtype, largest);
  if (largest == 0 || !scaled || all_pass(actual, expected, *scaled, options)) return std::nullopt;

  Finding finding = weak_finding(
      "", fmt::format("the default tolerance ({}) would accept all zeros, as no expected value exceeds {:.3g}",
                      describe(rule), largest));
  Finding closer = diagnose(actual, expected, *scaled, options);
  finding.notes = {{"on that scale", std::move(closer.message)}};
  std::ranges::copy_if(closer.notes, std::back_inserter(finding.notes),
                       [](const Note& note) { return note.label == "compared" || note.label == "worst"; });
  finding.notes.push_back(
      {"to settle it",
       fmt::format("give atol={} if \"about zero\" was meant, or else an atol that suits the values", atol)});
  finding.details = {{"atol", atol}, {"scaled_atol", scaled->tolerance.atol}, {"largest_expected", largest}};
  return finding;
}

std::optional<Finding> judge_values(const TensorView& actual, const TensorView& expected,
                                    const CompareOptions& options) {
  const StandardArithmetic arithmetic;
  const Rule rule = rule_for(options, actual.dtype, expected.dtype);
  if (actual.size() == 0) return std::nullopt;
  const std::optional<Rule> stricter = rule_at_a_glance(rule, coarser(actual.dtype, expected.dtype), expected);
  if (!all_pass(actual, expected, stricter.value_or(rule), options)) {
    if (stricter && all_pass(actual, expected, rule, options)) return find_empty_pass(actual, expected, rule, options);
    return diagnose(actual, expected, rule, options);
  }
  if (has_infinite_tolerance(options)) {
    return weak_finding("", "an infinite tolerance accepts any values");
  }
  return std::nullopt;
}

}  // namespace

Comparison::Comparison(CompareOptions options) : options_(std::move(options)) { validate(options_); }

void Comparison::add(std::string_view name, const TensorView& actual, const TensorView& expected) {
  add(name, actual, expected, options_);
}

void Comparison::add(std::string_view name, const TensorView& actual, const TensorView& expected,
                     const CompareOptions& options) {
  validate(options);
  require_whole(actual);
  require_whole(expected);
  const std::size_t before = report_.findings.size();
  const auto found = [&](Finding finding) {
    finding.subject = name;
    report_.findings.push_back(std::move(finding));
  };
  if (actual.shape != expected.shape) found(shape_finding(name, actual.shape, expected.shape));
  if (options.check_dtype && actual.dtype != expected.dtype) found(dtype_finding(name, actual.dtype, expected.dtype));
  if (report_.findings.size() == before) {
    if (std::optional<Finding> finding = judge_values(actual, expected, options)) found(*std::move(finding));
    elements_ += actual.size();
  }
  ++tensors_;
  matching_ += report_.findings.size() == before ? 1 : 0;
}

void Comparison::add_missing(std::string_view name, Side lacking) {
  const bool from_actual = lacking == Side::actual;
  add({.kind = "missing",
       .subject = std::string(name),
       .message = from_actual ? "it was expected, but is missing from the actual side"
                              : "it is on the actual side, but is missing from the expected one",
       .details = {{"missing_from", from_actual ? "actual" : "expected"}}});
}

void Comparison::add(Finding finding) {
  ++tensors_;
  report_.findings.push_back(std::move(finding));
}

Report Comparison::finish() && {
  if (tensors_ == 0)
    report_.findings.push_back(weak_finding("", "neither side holds a tensor, so nothing was compared"));
  std::stable_partition(report_.findings.begin(), report_.findings.end(),
                        [](const Finding& finding) { return finding.kind == "values"; });
  report_.settle();
  report_.subject = std::move(options_.name);
  if (tensors_ > 1) {
    report_.summary = fmt::format("{} of {} tensors match", matching_, tensors_);
  } else if (report_.passed()) {
    report_.summary = std::to_string(elements_) + (elements_ == 1 ? " element matches" : " elements match");
  }
  report_.details.reserve(2);
  report_.details.push_back({"tensors", tensors_});
  report_.details.push_back({"elements", elements_});
  return std::move(report_);
}

Report compare(const TensorView& actual, const TensorView& expected, const CompareOptions& options) {
  Comparison comparison(options);
  comparison.add(options.name, actual, expected);
  return std::move(comparison).finish();
}

}  // namespace opvet
