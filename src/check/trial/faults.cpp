#include "check/trial/faults.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "check/problem/numbers.hpp"
#include "compare/diagnosis.hpp"
#include "compare/pattern.hpp"
#include "compare/survey.hpp"
#include "support/text.hpp"
#include "tensor/addressing.hpp"
#include "tensor/float_format.hpp"

namespace opvet::vetting {
namespace {

std::string show_index(const Shape& shape, std::size_t position) {
  return to_string(unravel(static_cast<std::int64_t>(position), shape));
}

/// With the digits of `dtype`, unless the value is past its range.
std::string show_element(const Tensor& tensor, std::size_t position, DType dtype) {
  const Number number = number_at(tensor, static_cast<std::int64_t>(position));
  const bool fits =
      is_inexact(dtype) && is_inexact(tensor.dtype()) && std::abs(number.real) <= float_format(dtype).largest;
  return number_text(number, fits ? dtype : tensor.dtype());
}

std::string share_of(std::size_t count, std::int64_t total) {
  return fmt::format("{} of {}", count, count_of(total, "element"));
}

/// The inputs at one position, for those that have the output's shape, and the scalars.
std::string show_inputs(const Truth& truth, const Shape& shape, std::size_t position) {
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < truth.inputs.values.size(); ++i) {
    const Tensor& value = truth.inputs.values[i];
    if (value.shape() != shape && !value.shape().empty()) continue;
    const DType digits = truth.problem.inputs[i].scalar ? DType::float32 : value.dtype();
    shown.push_back(fmt::format("{} is {}", truth.problem.inputs[i].name,
                                show_element(value, value.shape().empty() ? 0 : position, digits)));
  }
  return fmt::format("{}", fmt::join(shown, ", "));
}

}  // namespace

std::vector<Finding> form_faults(const Truth& truth, const std::vector<Tensor>& actual) {
  if (actual.size() != truth.count()) {
    return {{.kind = "shape",
             .message = fmt::format("the kernel gave {}, but the reference gave {}",
                                    count_of(std::ssize(actual), "output"), truth.count())}};
  }
  std::vector<Finding> faults;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Shape& shape = truth.result(i).shape();
    if (actual[i].shape() != shape) {
      faults.push_back(
          {.kind = "shape",
           .subject = truth.output(i).name,
           .message = fmt::format("the shape is {}, expected {}", to_string(actual[i].shape()), to_string(shape)),
           .details = {{"actual", actual[i].shape()}, {"expected", shape}}});
    } else if (actual[i].dtype() != truth.dtype(i)) {
      const std::string_view given = name(actual[i].dtype());
      faults.push_back({.kind = "dtype",
                        .subject = truth.output(i).name,
                        .message = fmt::format("the dtype is {}, expected {}", given, name(truth.dtype(i))),
                        .notes = {{"if meant", fmt::format("write this output as {}[...] in the signature", given)}},
                        .details = {{"actual", given}, {"expected", name(truth.dtype(i))}}});
    }
  }
  return faults;
}

Finding values_fault(const Truth& truth, std::size_t output, const Tensor& actual, const Judgement& judgement,
                     bool in_full) {
  const Tensor& expected = truth.result(output);
  const std::size_t width = parts_of(actual.dtype());
  std::vector<std::uint8_t> wrong(actual.size());
  for (const std::size_t part : judgement.wrong) wrong[part / width] = 1;
  const auto count = static_cast<std::size_t>(std::ranges::count(wrong, 1));
  const std::size_t worst = judgement.worst / width;

  Finding fault{.kind = "values", .subject = truth.output(output).name};
  fault.message = fmt::format("{} {} wrong", share_of(count, actual.size()), count == 1 ? "is" : "are");
  const double allowed = std::isfinite(judgement.worst_allowed) ? judgement.worst_allowed : 0;
  fault.notes.push_back(
      {"worst", fmt::format("{} is {}, expected {}{}", show_index(actual.shape(), worst),
                            show_element(actual, worst, actual.dtype()), show_element(expected, worst, actual.dtype()),
                            allowed > 0 ? fmt::format(" within {:.2g}", allowed) : "")});
  if (std::string inputs = show_inputs(truth, actual.shape(), worst); !inputs.empty()) {
    fault.notes.push_back({"there", std::move(inputs)});
  }
  const std::optional<Pattern> pattern =
      in_full && actual.size() > 1 ? find_pattern(actual, expected, wrong, {.atol = allowed}) : std::nullopt;
  if (pattern) fault.message += ": " + pattern->description;
  fault.details = {{"mismatches", count}, {"pattern", pattern ? Value(pattern->name) : Value()}};
  return fault;
}

Finding unwritten_fault(const std::string& name, const Shape& shape, std::span<const std::size_t> positions) {
  std::string place = show_index(shape, positions.front());
  if (positions.size() > 1) place = fmt::format("from {} to {}", place, show_index(shape, positions.back()));
  return {.kind = "unwritten",
          .subject = name,
          .message = fmt::format("{} {} never written: {}", share_of(positions.size(), element_count(shape)),
                                 positions.size() == 1 ? "is" : "are", place),
          .details = {{"mismatches", positions.size()}}};
}

Finding poison_fault(const Rig::Source& source, const std::string& affected) {
  Finding fault{.kind = "uninitialized", .subject = source.name};
  if (source.kind == Rig::Source::heap) {
    fault.subject = affected;
    fault.details = {{"heap", true}};
    fault.message = "it depends on memory that the kernel allocates and reads before writing it";
  } else if (source.kind != Rig::Source::input) {
    fault.message = fmt::format("it is read before it is written: {} depends on what it held before the call",
                                affected == source.name ? "the result" : affected);
  } else if (source.has_unused) {
    fault.message = fmt::format("{} depends on elements that are declared unused", affected);
  } else {
    fault.kind = "out-of-bounds";
    fault.message = fmt::format("{} depends on memory between or beside its elements", affected);
  }
  return fault;
}

Finding variation_fault(Oracle& oracle, std::size_t output, const std::vector<Tensor>& results) {
  std::vector<Tensor> distinct;
  for (const Tensor& result : results) {
    if (std::ranges::none_of(distinct, [&](const Tensor& known) { return same_bits(known, result); })) {
      distinct.push_back(result);
    }
  }
  const auto wrong = std::ranges::count_if(
      distinct, [&](const Tensor& result) { return !oracle.judge(output, result).wrong.empty(); });
  const Tensor& one = distinct.at(0);
  const Tensor& other = distinct.at(1);
  const std::size_t position =
      (std::ranges::mismatch(bytes_of(one), bytes_of(other)).in1 - bytes_of(one).begin()) / size_of(one.dtype());
  return {.kind = "nondeterministic",
          .subject = oracle.truth.output(output).name,
          .message = fmt::format("{} calls on one input gave {} different results, {}", results.size(), distinct.size(),
                                 wrong == 0 ? "all within the tolerance" : fmt::format("{} of them wrong", wrong)),
          .notes = {{"for example",
                     fmt::format("{} was {}, then {}; expected {}", show_index(one.shape(), position),
                                 show_element(one, position, one.dtype()), show_element(other, position, one.dtype()),
                                 show_element(oracle.truth.result(output), position, one.dtype()))}}};
}

}  // namespace opvet::vetting
