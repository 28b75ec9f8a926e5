#include "compare/evidence.hpp"

#include <algorithm>
#include <cmath>

#include "compare/block.hpp"
#include "tensor/draw.hpp"
#include "tensor/float_format.hpp"

namespace opvet {
namespace {

constexpr std::int64_t spread_probes = 512;

double distance(Complex a, Complex b) { return a.imag() == b.imag() ? std::abs(a.real() - b.real()) : std::abs(a - b); }

double median_error(std::span<const Probe> probes) {
  std::vector<double> errors;
  for (const Probe& probe : probes) {
    if (const double error = distance(probe.actual, probe.expected); std::isfinite(error)) errors.push_back(error);
  }
  if (errors.empty()) return 0;
  const auto middle = errors.begin() + (std::ssize(errors) - 1) / 2;
  std::ranges::nth_element(errors, middle);
  return *middle;
}

}  // namespace

ElementReader::ElementReader(const TensorView& view)
    : view_(view),
      width_(static_cast<std::int64_t>(size_of(view.dtype))),
      in_place_(view.encoding.is_plain() && view.is_contiguous() &&
                reinterpret_cast<std::uintptr_t>(view.data) % size_of(view.dtype) == 0) {}

Complex ElementReader::at(std::int64_t index) const {
  const Number number = in_place_ ? read_number(static_cast<const std::byte*>(view_.data) + index * width_, view_.dtype)
                                  : number_at(view_, index);
  return {number.real + number.rest, number.imaginary};
}

Evidence::Evidence(const TensorView& actual, const TensorView& expected, const Survey& found, Tolerance noise)
    : actual(actual), expected(expected), found(found), actual_reader_(actual), expected_reader_(expected) {
  const auto probe = [&](std::int64_t index) { probes_.push_back({index, actual_at(index), expected_at(index)}); };
  for (const Offender& offender : found.worst) probe(offender.index);
  for (const std::int64_t index : found.where.sample()) {
    if (std::ranges::find(found.worst, index, &Offender::index) == found.worst.end()) probe(index);
  }
  wrong_count_ = probes_.size();
  const std::int64_t size = actual.size();
  for (std::int64_t i = 0; i < std::min(size, spread_probes); ++i) {
    probe(size <= spread_probes ? i : static_cast<std::int64_t>(detail::below(scramble(i + 1), size)));
  }
  const FloatFormat format = float_format(coarser(actual.dtype, expected.dtype));
  noise_ = {noise.rtol + 2 * format.epsilon(), noise.atol + format.spacing_at(0)};
  slack_ = median_error(wrong()) / 50;
}

double Evidence::noise_at(Complex value) const { return noise_.atol + noise_.rtol * distance(value, 0); }

bool Evidence::matches(Complex value, Complex predicted) const {
  const double error = distance(value, predicted);
  if (!std::isfinite(error)) return is_same({value.real(), value.imag()}, {predicted.real(), predicted.imag()}, true);
  return error <= noise_at(predicted) + slack_;
}

std::optional<double> Evidence::residue(const Guess& guess) const {
  double before = 0;
  double after = 0;
  std::size_t explained = 0;
  std::size_t spoiled = 0;
  for (std::size_t i = 0; i < probes_.size(); ++i) {
    const Probe& probe = probes_[i];
    const std::optional<Complex> predicted = guess(probe);
    if (!predicted) continue;
    if (!matches(probe.actual, *predicted)) return std::nullopt;
    const double error = distance(probe.actual, probe.expected);
    const double left = distance(probe.actual, *predicted);
    spoiled += error <= noise_at(probe.expected) && left > noise_at(*predicted) ? 1 : 0;
    explained += i < wrong_count_ ? 1 : 0;
    if (i < wrong_count_ && std::isfinite(error + left)) {
      before += error;
      after += left;
    }
  }
  if (explained < 2 || 2 * explained < wrong_count_ || 4 * spoiled > anywhere().size() || !(4 * after < before))
    return std::nullopt;
  return after / before;
}

}  // namespace opvet
