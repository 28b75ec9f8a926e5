#pragma once

#include <array>
#include <optional>
#include <vector>

#include "check/trial/workbench.hpp"

namespace opvet::vetting {

/// Tests the test, for one dtype: puts outputs that are plainly wrong through the rule that the kernel met.
class Decoys {
 public:
  explicit Decoys(Workbench& bench) : bench_(bench) {}

  /// Takes a case that passed.
  void observe(Oracle& oracle, const std::vector<Judgement>& judgements);

  /// The `weak` findings: why the passes so far prove nothing, if they do not.
  [[nodiscard]] std::vector<Finding> weaknesses();

 private:
  enum Kind { zeros, input, scaled, shifted, kinds };

  struct Score {
    int wrong = 0;  ///< Cases in which the decoy differed from the reference.
    bool refused = false;
  };

  struct OutputScore {
    std::string name;
    std::int64_t finite = 0;
    int tried = 0;
    std::array<Score, kinds> decoys;
  };

  [[nodiscard]] static std::optional<Tensor> wrong_decoy(Kind kind, const Truth& truth, std::size_t output);
  [[nodiscard]] std::optional<Finding> blind_spot(std::size_t output, Kind kind);
  [[nodiscard]] std::optional<Finding> whole_scalar(std::size_t input);
  void watch_inputs(const Truth& truth);

  Workbench& bench_;
  std::vector<OutputScore> outputs_;
  std::optional<Case> ordinary_;    ///< The first case with normal values and some size.
  std::vector<bool> has_fraction_;  ///< For each scalar.
  std::vector<bool> has_nonzero_;   ///< For each integer tensor.
};

}  // namespace opvet::vetting
