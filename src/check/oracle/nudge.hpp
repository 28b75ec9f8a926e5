#pragma once

#include "check/inputs/inputs.hpp"

namespace opvet::vetting {

/// Which way each float moves. Ramps and the uniform directions break every tie both ways.
/// Rows and columns move at random, each as one, which is what rounding their dot products amounts to.
enum class Direction { random, rows, columns, outward, inward, rising, falling };

struct Nudge {
  double step;  ///< Relative to each value.
  Direction direction = Direction::random;
  std::uint64_t draw = 0;  ///< Picks the random signs.
  double zero_size = 0;    ///< Zeros move as a value of this size would, as a relative step cannot move them.
};

/// The inputs with every float tensor widened and moved. Scalars stay.
[[nodiscard]] Inputs nudged(const Problem& problem, const Inputs& inputs, const Nudge& nudge);

/// The inputs with `change(input, parts)` applied to a widened copy of every float tensor.
[[nodiscard]] Inputs changed(const Problem& problem, const Inputs& inputs,
                             const std::function<void(std::size_t, std::span<double>)>& change);

}  // namespace opvet::vetting
