#pragma once

#include <span>

#include "check/oracle/tolerance.hpp"

namespace opvet::vetting {

/// Whether the user's rule replaces the derived tolerance, instead of adding to it.
[[nodiscard]] inline bool is_fixed(const Within& rule) { return (rule.rtol && rule.atol) || rule.ulp || rule.steps; }

/// Settles single parts of one output, with whatever has been measured so far.
class Referee {
 public:
  Referee(const Truth& truth, std::size_t output, bool elementwise, const Tensor& actual, const Measured& measured);

  const DerivedTolerance tolerance;
  const Tensor wide;
  const std::span<const double> got;
  const std::span<const double> want;

  /// Whether the derived tolerance has a say.
  [[nodiscard]] bool derives() const { return derives_; }
  [[nodiscard]] bool is_finite_at(std::size_t i) const { return std::abs(want[i]) <= largest_; }

  [[nodiscard]] double allowed(std::size_t i) const;

  /// Error over allowed error: above 1 is wrong.
  [[nodiscard]] double share(std::size_t i) const;

 private:
  [[nodiscard]] double rounded(std::size_t i) const { return static_cast<const double*>(rounded_.data())[i]; }
  [[nodiscard]] bool is_equal(std::size_t i) const;
  [[nodiscard]] double distance(std::size_t i) const;
  [[nodiscard]] bool is_excused(std::size_t i) const;
  [[nodiscard]] bool matches_float32(std::size_t i) const;
  [[nodiscard]] bool is_special_excused(std::size_t i) const;

  const Truth& truth_;
  const Tensor& result_;
  const Within& rule_;
  const Tensor& actual_;
  const Measured& measured_;
  bool elementwise_;
  bool whole_;
  bool derives_;
  /// A NaN that reaches some results may reach others: padding multiplies it by zero, and transforms mix it in.
  bool spreads_nan_ = false;
  double largest_;
  Tensor rounded_;
};

}  // namespace opvet::vetting
