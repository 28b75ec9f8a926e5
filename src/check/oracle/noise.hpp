#pragma once

// Experiments that show how much the reference's own formula loses to rounding.

#include <span>

#include "check/oracle/measured.hpp"
#include "check/oracle/truth.hpp"

namespace opvet::vetting {

/// Runs the reference in float32, where it can, on the case's inputs.
void measure_float32_noise(const Truth& truth, std::span<Measured> outputs);

/// The same at a few inputs nearby, since one rounding error may be small by luck.
void measure_nearby_noise(const Truth& truth, std::span<Measured> outputs);

/// Needs no float32 form: it reads the float64 rounding errors off second differences, and multiplies them by `scale`.
/// It takes the points `from` to `until` of a line through the inputs' neighbourhood.
void measure_float64_noise(const Truth& truth, std::span<Measured> outputs, double scale, int from, int until);

/// Moves one element of the largest input and counts the results that follow, to tell how long the sums are.
void measure_fan_in(const Truth& truth, std::span<Measured> outputs);

}  // namespace opvet::vetting
