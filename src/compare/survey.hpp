#pragma once

// Whole passes over a pair of non-empty tensors of one shape.

#include <cstdint>
#include <vector>

#include "compare/rule.hpp"
#include "compare/vector_loops.hpp"
#include "compare/whereabouts.hpp"

namespace opvet {

/// Stops at the first wrong element.
[[nodiscard]] bool all_pass(const TensorView& actual, const TensorView& expected, const Rule& rule,
                            const CompareOptions& options);

/// The largest finite magnitude, or the first one found above `enough`.
[[nodiscard]] double largest_magnitude(const TensorView& view, double enough, const CompareOptions& options);

/// The element at a position in row-major order.
[[nodiscard]] Number number_at(const TensorView& view, std::int64_t index);

struct Offender {
  std::int64_t index;
  double distance;  ///< In the unit of the rule's tolerance.
  double ratio;     ///< The distance over what was allowed; infinite if nothing was.
};

struct SpecialCounts {
  std::int64_t nan = 0;
  std::int64_t infinite = 0;
};

/// All that the diagnosis needs from the elements, in fixed memory.
struct Survey {
  Whereabouts where;
  ErrorTotals totals;
  std::vector<Offender> worst;  ///< Among those with a finite distance, the worst first.

  // Among the wrong elements.
  std::int64_t non_finite = 0;  ///< On either side.
  std::int64_t first_non_finite = INT64_MAX;
  SpecialCounts actual;
  SpecialCounts expected;
  bool all_zero = true;  ///< In the actual tensor.
  Tolerance needed;      ///< Each would let the finite ones pass, with the rule's other one.
};

[[nodiscard]] Survey survey(const TensorView& actual, const TensorView& expected, const Rule& rule,
                            const CompareOptions& options);

}  // namespace opvet
