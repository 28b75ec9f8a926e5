#pragma once

#include "compare/survey.hpp"

namespace opvet {

/// A heat map and a histogram of a failing pair's errors. It reads a few thousand elements, whatever the pair's size.
[[nodiscard]] Figures draw_errors(const TensorView& actual, const TensorView& expected, const Rule& rule,
                                  const Survey& found);

}  // namespace opvet
