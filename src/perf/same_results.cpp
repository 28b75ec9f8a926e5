#include "perf/same_results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "opvet/compare.hpp"
#include "stats/quantile.hpp"
#include "support/text.hpp"
#include "tensor/convert.hpp"

namespace opvet::perf {
namespace {

using detail::NamedTensor;
using Results = std::vector<NamedTensor>;

/// The median magnitude of the finite elements other than zero, from a sample.
double typical_size(const Tensor& tensor) {
  constexpr std::int64_t samples = 4096;
  const DType dtype = real_dtype(tensor.dtype());
  const std::int64_t count = tensor.size() * (is_complex(tensor.dtype()) ? 2 : 1);
  std::vector<double> sizes;
  for (std::int64_t i = 0; i < count; i += (count / samples) | 1) {
    double value = 0;
    to_double(static_cast<const char*>(tensor.data()) + i * size_of(dtype), dtype, 1, &value);
    if (std::isfinite(value) && value != 0) sizes.push_back(std::abs(value));
  }
  return sizes.empty() ? 0 : stats::median(std::move(sizes));
}

/// A faster kernel usually adds in another order, so it is held to about half of the dtype's digits.
double default_rtol(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::float64:
      return 5e-9;
    case DType::float32:
      return 1e-4;
    case DType::float16:
      return 1e-2;
    case DType::bfloat16:
      return 3e-2;
    default:
      return is_float(dtype) ? 0.125 : 0;
  }
}

CompareOptions tolerance_for(const NamedTensor& expected, const SpeedOptions& options) {
  const double rtol = options.rtol.value_or(default_rtol(expected.tensor.dtype()));
  return {.rtol = rtol,
          .atol = options.atol.value_or(rtol * typical_size(expected.tensor)),
          .equal_nan = true,
          .name = expected.name};
}

std::vector<Finding> differences(const Results& actual, const Results& expected, const SpeedOptions& options) {
  std::vector<Finding> findings;
  for (const NamedTensor& wanted : expected) {
    const auto found = std::ranges::find(actual, wanted.name, &NamedTensor::name);
    if (found == actual.end()) {
      findings.push_back({"missing", wanted.name, "the old code produces this tensor, and the new code does not"});
      continue;
    }
    Report report = compare(found->tensor, wanted.tensor, tolerance_for(wanted, options));
    for (Finding& finding : report.findings) {
      if (finding.verdict != Verdict::fail) continue;
      finding.subject = wanted.name;
      finding.message = "the new code's result is not the old one's: " + finding.message;
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

bool is_result(const NamedTensor& tensor) { return tensor.name.starts_with("output"); }

Results call(const detail::Timed& code, const SpeedOptions& options, int poison) {
  for (const TensorView& output : options.outputs) {
    std::memset(const_cast<void*>(output.data), poison, output.size() * size_of(output.dtype));
  }
  Results results = code.results();
  for (const TensorView& output : options.outputs) {
    results.push_back({fmt::format("outputs[{}]", &output - options.outputs.data()), copy_of(output)});
  }
  return results;
}

}  // namespace

ResultCheck check_results(const detail::Timed& old_code, const detail::Timed& new_code, const SpeedOptions& options) {
  if (!std::ranges::all_of(options.outputs, &TensorView::is_contiguous)) {
    throw std::invalid_argument("each of the outputs must be contiguous");
  }
  // The new code goes first, so that no right answer of the old code's is lying in memory for it to return.
  // One poison is NaN in every float dtype, and the other is finite, so no true result equals both.
  constexpr int poisons[] = {0xFF, 0x5A};
  const Results news[] = {call(new_code, options, poisons[0]), call(new_code, options, poisons[1])};
  Results olds[] = {call(old_code, options, poisons[0]), call(old_code, options, poisons[1])};

  // Beside a result, an argument that changed may be mere workspace.
  const bool has_result = std::ranges::any_of(olds[0], is_result);
  for (Results& results : olds)
    std::erase_if(results, [&](const auto& each) { return has_result && !is_result(each); });
  std::set<std::string> unsteady;
  for (const Finding& finding : differences(olds[1], olds[0], options)) {
    if (!finding.subject.starts_with("outputs")) unsteady.insert(finding.subject);  // Those differ in their poison.
  }
  for (Results& results : olds) std::erase_if(results, [&](const auto& each) { return unsteady.contains(each.name); });

  ResultCheck check{differences(news[0], olds[0], options)};
  if (check.findings.empty()) check.findings = differences(news[1], olds[1], options);
  if (check.findings.empty() && !olds[0].empty()) {
    check.notes.push_back({"results", "agree, in " + count_of(std::ssize(olds[0]), "tensor")});
    check.shows_work = has_result;
  }
  if (!unsteady.empty()) {
    check.notes.push_back(
        {"not compared", fmt::format("{}: the old code gives other values at each call", fmt::join(unsteady, ", "))});
  }
  return check;
}

}  // namespace opvet::perf
