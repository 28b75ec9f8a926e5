#pragma once

#include <cstdint>
#include <vector>

#include "check/oracle/elementwise.hpp"
#include "check/oracle/referee.hpp"

namespace opvet::vetting {

/// How one output of the kernel fared. Positions count parts.
struct Judgement {
  std::vector<std::size_t> wrong;
  std::size_t worst = 0;  ///< By error over allowed error.
  double worst_allowed = 0;
  double used = 0;          ///< The largest share of its tolerance that an accepted part took.
  std::int64_t finite = 0;  ///< Parts whose expected value is finite in the output's dtype.
};

/// Decides whether results are right for one case.
class Oracle {
 public:
  /// Throws Raised as Truth does.
  Oracle(const Problem& problem, const Assumptions& assumed, const Case& of, Inputs inputs, Elementwise& elementwise);
  Oracle(const Oracle&) = delete;
  Oracle& operator=(const Oracle&) = delete;

  const Truth truth;

  /// `actual` is normalised, and has the expected shape and dtype. Measuring stops early once the share of the
  /// tolerance that is used is known to be below `negligible`.
  [[nodiscard]] Judgement judge(std::size_t output, const Tensor& actual, double negligible = 1);

  [[nodiscard]] bool is_elementwise(std::size_t output) { return elementwise_(output); }

 private:
  Elementwise& elementwise_;
  Conditioning conditioning_;
};

}  // namespace opvet::vetting
