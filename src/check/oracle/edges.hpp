#pragma once

// Experiments that show where the reference is not a smooth function of its inputs.

#include <span>

#include "check/oracle/measured.hpp"
#include "check/oracle/truth.hpp"

namespace opvet::vetting {

/// The least and the most that each result becomes when the inputs move by the relative distance `rounding`.
/// The draws `from` to `until` widen what earlier ones found.
void measure_extremes(const Truth& truth, std::span<Measured> outputs, double rounding, int from, int until);

void find_ties(const Truth& truth, std::span<Measured> outputs);

/// A reference that multiplies by a mask spreads NaN to results that do not depend on it; a kernel need not.
void find_nan_independence(const Truth& truth, std::span<Measured> outputs);

/// Normalising one element gives x - x. That is 0 in the reference, with no sensitivity and no noise to show that a
/// kernel which multiplies first is left with a rounding error.
void find_cancelled_inputs(const Truth& truth, std::span<Measured> outputs);

}  // namespace opvet::vetting
