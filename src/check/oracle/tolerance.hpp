#pragma once

#include <cstddef>

#include "check/oracle/conditioning.hpp"
#include "tensor/float_format.hpp"

namespace opvet::vetting {

/// The derived tolerance of one output in one case. docs/tolerances.md gives the reasons for each term.
class DerivedTolerance {
 public:
  DerivedTolerance(const Truth& truth, std::size_t output, bool elementwise);

  /// The gap between the dtype's values around a finite number; 0 for integers.
  [[nodiscard]] double ulp(double value) const {
    const auto binade = detail::bit_cast<double>(detail::bit_cast<std::uint64_t>(value) & std::uint64_t{0x7FF} << 52);
    return std::max(binade, smallest_normal_) * output_epsilon_;
  }

  /// What is allowed before anything is measured.
  [[nodiscard]] double basic(double expected) const {
    return ulp(expected) + (accumulation_ + size_share_ * intermediate_) * std::abs(expected) + floor_;
  }

  /// What is allowed at part `i`, given the measurements so far.
  [[nodiscard]] double at(std::size_t i, double expected, const Measured& measured) const;

  /// The relative distance from the inputs at which an honest kernel may in effect have worked.
  [[nodiscard]] double rounding_distance() const;

 private:
  /// How large the inputs are.
  struct Scales {
    double of_whole_inputs = 1;          ///< The product of their largest magnitudes, each taken as 1 at least.
    std::vector<Tensor> aligned_inputs;  ///< Those left out of that, since one element matters to each result.
  };

  [[nodiscard]] const Scales& scales() const;
  [[nodiscard]] double scale_at(std::size_t i) const;

  /// Whether an elementwise kernel may be a chain of operations, each rounded. One function of one input is not.
  [[nodiscard]] bool is_chain() const;

  [[nodiscard]] double underflow_term(std::size_t i, const Measured& measured) const;
  [[nodiscard]] double intermediate_term(std::size_t i, double expected, const Measured& measured) const;
  [[nodiscard]] double noise_term(std::size_t i, double expected, const Measured& measured) const;
  [[nodiscard]] double residue_term(const Measured& measured) const;
  [[nodiscard]] double cancellation_term(std::size_t i, const Measured& measured) const;

  const Truth& truth_;
  const Shape& shape_;
  std::ptrdiff_t operands_;  ///< Inputs that are not scalars.
  bool elementwise_;
  bool whole_;
  bool gradient_;
  bool alike_ = false;  ///< The rounding errors of a sum add up, instead of cancelling.
  bool mixes_ = false;  ///< Errors spread between elements, or come from inputs that cannot be nudged.
  double output_epsilon_ = 0;
  double smallest_normal_ = 0;
  double floor_ = 0;
  double epsilon_ = 0;       ///< The accumulator's.
  double accumulation_ = 0;  ///< That, times the growth of the error with the number of terms.
  double intermediate_ = 0;  ///< The epsilon of intermediate results that are narrower than the accumulator.
  double size_share_ = 0;
  double terms_ = 1;
  mutable std::optional<Scales> scales_;
};

}  // namespace opvet::vetting
