#pragma once

// What the pattern finders share. Each states a guess as a prediction of the actual values, and tries it on a sample.

#include <complex>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compare/pattern.hpp"
#include "compare/survey.hpp"

namespace opvet {

using Complex = std::complex<double>;

/// Mixes the bits of a number.
[[nodiscard]] inline std::uint64_t scramble(std::uint64_t x) {
  x *= 0x9E3779B97F4A7C15;
  return (x ^ x >> 32) * 0xD6E8FEB86659FD93;
}

struct Probe {
  std::int64_t index;
  Complex actual;
  Complex expected;
};

/// Reads single elements by their row-major index. The searches do little else, so the usual layout is read in place.
class ElementReader {
 public:
  explicit ElementReader(const TensorView& view);

  [[nodiscard]] Complex at(std::int64_t index) const;

 private:
  const TensorView& view_;
  std::int64_t width_;
  bool in_place_;
};

class Evidence {
 public:
  /// The value that a guess expects at a probe, or none if it has no opinion there.
  using Guess = std::function<std::optional<Complex>(const Probe&)>;

  Evidence(const TensorView& actual, const TensorView& expected, const Survey& found, Tolerance noise);

  const TensorView& actual;
  const TensorView& expected;
  const Survey& found;

  /// The worst of the wrong elements, then a sample of the others.
  [[nodiscard]] std::span<const Probe> wrong() const { return std::span(probes_).first(wrong_count_); }

  /// A sample of all elements.
  [[nodiscard]] std::span<const Probe> anywhere() const { return std::span(probes_).subspan(wrong_count_); }

  [[nodiscard]] Complex actual_at(std::int64_t index) const { return actual_reader_.at(index); }
  [[nodiscard]] Complex expected_at(std::int64_t index) const { return expected_reader_.at(index); }
  [[nodiscard]] bool matches(Complex value, Complex predicted) const;

  /// The share of the error that a guess leaves unexplained. None unless it is small, every probe matches, the guess
  /// has an opinion on at least half of the wrong ones, and it spoils few that were right.
  [[nodiscard]] std::optional<double> residue(const Guess& guess) const;

 private:
  [[nodiscard]] double noise_at(Complex value) const;

  ElementReader actual_reader_;
  ElementReader expected_reader_;
  std::vector<Probe> probes_;
  std::size_t wrong_count_;
  Tolerance noise_;  ///< The caller's, and the dtypes' rounding.
  double slack_;     ///< A kernel with one fault still makes its honest errors, which are small beside the fault's.
};

// The right values in the wrong places.
[[nodiscard]] std::optional<Pattern> find_transposition(const Evidence& evidence);
[[nodiscard]] std::optional<Pattern> find_shift(const Evidence& evidence);
[[nodiscard]] std::optional<Pattern> find_permutation(const Evidence& evidence);

// The wrong values in the right places.
[[nodiscard]] std::optional<Pattern> find_scale_or_offset(const Evidence& evidence);
[[nodiscard]] std::optional<Pattern> find_low_precision(const Evidence& evidence);

}  // namespace opvet
