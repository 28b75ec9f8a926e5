// Patterns in which each value is in its place, and was changed there.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compare/evidence.hpp"
#include "tensor/float_format.hpp"

namespace opvet {
namespace {

/// Fewer wrong elements than this fit any guess that has a free parameter.
constexpr std::int64_t fewest_wrong = 3;

bool is_finite(const Probe& probe) { return std::isfinite(std::norm(probe.actual) + std::norm(probe.expected)); }

/// Sums over the finite probes, from which the least-squares fits follow.
struct Moments {
  explicit Moments(std::span<const Probe> probes) {
    for (const Probe& probe : probes) {
      if (!is_finite(probe)) continue;
      const Complex difference = probe.actual - probe.expected;
      count += 1;
      error += difference;
      squared_error += std::norm(difference);
      squared_expected += std::norm(probe.expected);
      correlation += difference * std::conj(probe.expected);
    }
  }

  [[nodiscard]] Complex offset() const { return error / count; }
  [[nodiscard]] Complex gain() const { return correlation / squared_expected; }  ///< The factor, less 1.
  [[nodiscard]] double relative_error() const { return std::sqrt(squared_error / squared_expected); }

  double count = 0;
  Complex error;
  double squared_error = 0;
  double squared_expected = 0;
  Complex correlation;
};

/// With three digits of how far it is from `centre`.
std::string show(Complex value, double centre) {
  const double away = std::abs(value - centre);
  const int digits = 3 + static_cast<int>(std::fmin(std::fmax(std::log10(std::abs(value) / away) + 1, 0), 13));
  if (std::abs(value.imag()) < away / 1000) return fmt::format("{:.{}g}", value.real(), digits);
  return fmt::format("({:.{}g}{:+.{}g}j)", value.real(), digits, value.imag(), digits);
}

Value detail_of(Complex value, DType dtype) {
  return is_complex(dtype) ? Value(std::vector{value.real(), value.imag()}) : Value(value.real());
}

struct Precision {
  std::string_view name;
  FloatFormat format;

  [[nodiscard]] bool holds(double value) const {
    return std::abs(value) <= format.largest && std::fmod(value, format.spacing_at(value)) == 0;
  }
  [[nodiscard]] bool holds(Complex value) const { return holds(value.real()) && holds(value.imag()); }

  /// The root mean square of the relative error of one rounding, for values spread over several binades.
  [[nodiscard]] double rounding_error() const { return 0.21 * format.epsilon(); }
};

/// The result itself was rounded: it has no more digits than the format, and errors of about its size.
bool is_stored_in(const Evidence& evidence, const Precision& precision, const Moments& moments) {
  const auto held = [&](const Probe& probe) { return !is_finite(probe) || precision.holds(probe.actual); };
  const auto was_rounded = [&](const Probe& probe) { return !precision.holds(probe.expected); };
  return std::ranges::all_of(evidence.wrong(), held) && std::ranges::all_of(evidence.anywhere(), held) &&
         2 * std::ranges::count_if(evidence.wrong(), was_rounded) > std::ssize(evidence.wrong()) &&
         moments.relative_error() < 16 * precision.format.epsilon();
}

/// The inputs were rounded, as matrix units do: nearly all elements are off, by about what one to three roundings make.
bool has_noise_of(const Evidence& evidence, const Precision& precision, const Moments& moments) {
  const auto differs = [](const Probe& probe) { return probe.actual != probe.expected || probe.expected == 0.0; };
  const double roundings = moments.relative_error() / precision.rounding_error();
  const double bias = moments.gain().real() / precision.rounding_error();
  const bool to_nearest = roundings > 0.85 && roundings < 1.9 && std::abs(bias) < 0.5;
  const bool truncated = precision.name == "tf32" && roundings < 5 && bias < -2.8 && bias > -4;
  return (to_nearest || truncated) && moments.count >= 32 &&
         static_cast<double>(std::ranges::count_if(evidence.anywhere(), differs)) > 0.9 * moments.count;
}

/// Rounding makes no error that stands far out from both its own value and the typical one.
bool has_outlier(const Evidence& evidence, const Precision& precision, const Moments& moments) {
  const double typical = std::sqrt(moments.squared_expected / moments.count);
  const double limit = std::max(16 * moments.relative_error(), precision.format.epsilon());
  return !std::ranges::all_of(evidence.wrong(), [&](const Probe& probe) {
    return std::abs(probe.actual - probe.expected) <= limit * std::max(typical, std::abs(probe.expected));
  });
}

}  // namespace

std::optional<Pattern> find_scale_or_offset(const Evidence& evidence) {
  const DType dtype = evidence.actual.dtype;
  if (evidence.found.where.count() < fewest_wrong || dtype == DType::boolean) return std::nullopt;
  const Moments moments(evidence.wrong());
  const Complex factor = 1.0 + moments.gain();
  const Complex offset = moments.offset();
  const auto scaled = evidence.residue([&](const Probe& probe) {
    return factor.imag() == 0 ? factor.real() * probe.expected : factor * probe.expected;
  });
  const auto moved = evidence.residue([&](const Probe& probe) { return probe.expected + offset; });
  if (scaled && (!moved || *scaled <= *moved)) {
    return Pattern{"scaled",
                   fmt::format("the values are {} times the expected ones", show(factor, 1)),
                   {{"factor", detail_of(factor, dtype)}}};
  }
  if (!moved) return std::nullopt;
  return Pattern{"offset",
                 fmt::format("the values are the expected ones plus {}", show(offset, 0)),
                 {{"offset", detail_of(offset, dtype)}}};
}

std::optional<Pattern> find_low_precision(const Evidence& evidence) {
  if (evidence.found.where.count() < fewest_wrong || evidence.actual.dtype < DType::float16) return std::nullopt;
  const FloatFormat single = float_format(DType::float32);
  const std::array<Precision, 4> precisions = {{{"bfloat16", float_format(DType::bfloat16)},
                                                {"float16", float_format(DType::float16)},
                                                {"tf32", {10, single.min_exponent, single.largest}},
                                                {"float32", single}}};
  const Moments moments(evidence.anywhere());
  const auto plausible = [&](const Precision& precision) {
    return precision.format.mantissa_bits < float_format(evidence.actual.dtype).mantissa_bits &&
           !has_outlier(evidence, precision, moments);
  };
  for (const Precision& precision : precisions) {
    if (!plausible(precision) || !is_stored_in(evidence, precision, moments)) continue;
    return Pattern{"precision",
                   fmt::format("the values are as if computed in {}", precision.name),
                   {{"computed_in", precision.name}}};
  }
  for (const Precision& precision : precisions) {
    if (precision.name == "float16" || !plausible(precision) || !has_noise_of(evidence, precision, moments)) continue;
    const std::string_view twin = precision.name == "tf32" ? " or float16" : "";  // They have the same digits.
    return Pattern{"precision",
                   fmt::format("the errors are as if computed in {}{}", precision.name, twin),
                   {{"computed_in", precision.name}}};
  }
  return std::nullopt;
}

}  // namespace opvet
