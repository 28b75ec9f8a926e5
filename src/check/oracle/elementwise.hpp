#pragma once

#include <optional>
#include <vector>

#include "check/plan/plan.hpp"

namespace opvet::vetting {

/// Finds out by experiment whether each output element depends only on the input elements at its own position.
/// The signature cannot tell: softmax has the same as exp. The reference first runs when the answer is first needed.
class Elementwise {
 public:
  Elementwise(const Problem& problem, const std::vector<PlannedCase>& plan);

  [[nodiscard]] bool operator()(std::size_t output);
  [[nodiscard]] bool all();

 private:
  const std::vector<bool>& answers();

  const Problem& problem_;
  std::vector<Case> probes_;
  std::optional<std::vector<bool>> answers_;
};

}  // namespace opvet::vetting
