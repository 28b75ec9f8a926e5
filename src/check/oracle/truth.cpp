#include "check/oracle/truth.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "check/inputs/reference.hpp"
#include "check/problem/numbers.hpp"
#include "support/text.hpp"
#include "tensor/convert.hpp"

namespace opvet::vetting {
namespace {

[[noreturn]] void throw_misfit(const std::string& message) {
  Raised misfit(message);
  misfit.misfit = true;
  throw misfit;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

/// Floats follow the case; all else follows the reference.
DType expected_dtype(DType of_case, DType of_reference) {
  if (!is_inexact(of_reference) || !is_inexact(of_case)) return of_reference;
  if (!is_complex(of_reference)) return real_dtype(of_case);
  return real_dtype(of_case) == DType::float64 ? DType::complex128 : DType::complex64;
}

/// Sorts the slices along an axis, each read as a word of numbers. NaN comes last.
Tensor with_sorted_slices(const Tensor& tensor, std::size_t axis) {
  const Tensor wide = as_wide(tensor);
  const std::span<const double> values = parts(wide);
  const std::size_t count = tensor.shape()[axis];
  const std::size_t length = contiguous_strides(tensor.shape())[axis] * parts_of(tensor.dtype());
  const std::size_t part_bytes = size_of(tensor.dtype()) / parts_of(tensor.dtype());
  const auto before = [](double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
  Tensor sorted(tensor.shape(), tensor.dtype());
  std::vector<std::size_t> order(count);
  for (std::size_t start = 0; start < values.size(); start += count * length) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
      return std::ranges::lexicographical_compare(values.subspan(start + a * length, length),
                                                  values.subspan(start + b * length, length), before);
    });
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(static_cast<std::byte*>(sorted.data()) + (start + i * length) * part_bytes,
                  static_cast<std::byte*>(tensor.data()) + (start + order[i] * length) * part_bytes,
                  length * part_bytes);
    }
  }
  return sorted;
}

}  // namespace

Truth::Truth(const Problem& problem, const Assumptions& assumed, Case of_case, Inputs case_inputs)
    : problem(problem), assumed(assumed), of(std::move(of_case)), inputs(std::move(case_inputs)) {
  const std::vector<Tensor> results = call_reference(problem, problem.job.reference, inputs);
  if (results.empty() || (!problem.signature.open && results.size() != problem.outputs.size())) {
    throw_misfit(fmt::format("the reference gave {}, but the signature has {}", count_of(std::ssize(results), "output"),
                             problem.outputs.size()));
  }
  const Build& build = problem.builds[of.build];
  const std::vector<std::int64_t> sizes = variables(problem, of.point);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Shape& shape = results[i].shape();
    Known& known = outputs_.emplace_back(Known{problem.output(i), expected_dtype(build.dtype, results[i].dtype())});
    if (i < build.outputs.size() && build.outputs[i]) known.dtype = *build.outputs[i];
    if (known.item.axes && known.item.shape(sizes) != shape) {
      throw_misfit(fmt::format("the reference gave {} the shape {}, but the signature says {}", known.item.name,
                               to_string(shape), to_string(known.item.shape(sizes).value_or(Shape()))));
    }
    if (is_complex(known.dtype) != is_complex(results[i].dtype())) {
      throw_misfit(fmt::format("the reference gave {} as {}, but it is declared as {}", known.item.name,
                               name(results[i].dtype()), name(known.dtype)));
    }
    if (known.item.rule.unused) {
      known.unused = call_maker(problem, known.item.rule.unused, inputs, known.item.name, shape, DType::boolean);
    }
    known.result = normalised(i, results[i]);
    known.wide = as_wide(known.result);
  }
}

std::span<const double> Truth::values(std::size_t i) const { return parts(outputs_[i].wide); }

bool Truth::is_unused(std::size_t i, std::size_t part) const {
  const Known& known = outputs_[i];
  return known.unused && static_cast<const bool*>(known.unused->data())[part / parts_of(known.dtype)];
}

Tensor Truth::normalised(std::size_t i, const Tensor& result) const {
  const Known& known = outputs_[i];
  Tensor tensor = result;
  if (known.unused) {
    tensor = copy_of(result);
    const std::size_t width = size_of(tensor.dtype());
    const std::span<const bool> unused = known.unused->values<bool>();
    for (std::size_t at = 0; at < unused.size(); ++at) {
      if (unused[at]) std::memset(static_cast<std::byte*>(tensor.data()) + at * width, 0, width);
    }
  }
  const int rank = static_cast<int>(tensor.shape().size());
  std::optional<int> axis = known.item.rule.any_order;
  if (!axis && rank > 0 && assumed.order_free.covers(known.item.name)) axis = -1;
  if (!axis) return tensor;
  require(*axis >= -rank && *axis < rank, "{} has no axis {} to take in any order", known.item.name, *axis);
  return with_sorted_slices(tensor, (*axis + rank) % rank);
}

std::optional<Results> Truth::elsewhere(const Inputs& other, bool in_float32) const {
  const Function& reference = in_float32 ? problem.job.float32_reference : problem.job.reference;
  if (!reference) return std::nullopt;
  std::vector<Tensor> results;
  try {
    results = call_reference(problem, reference, other);
  } catch (const Raised&) {
    return std::nullopt;
  }
  if (results.size() != count()) return std::nullopt;
  for (std::size_t i = 0; i < count(); ++i) {
    if (results[i].shape() != result(i).shape() || is_complex(results[i].dtype()) != is_complex(dtype(i))) {
      return std::nullopt;
    }
    results[i] = as_wide(normalised(i, results[i]));
  }
  return results;
}

}  // namespace opvet::vetting
