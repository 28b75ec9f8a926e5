#pragma once

#include <optional>
#include <vector>

#include "check/trial/workbench.hpp"

namespace opvet::vetting {

/// One case: calls the kernel under two poisons, and works out what any difference means.
class Trial {
 public:
  Trial(Workbench& bench, const Case& of, const Inputs& inputs, const TrialOptions& options);

  /// Throws Raised when the reference refuses the case.
  [[nodiscard]] Outcome run();

 private:
  struct Sample {
    Poison poison;
    std::vector<Tensor> outputs;  ///< Normalised, once their shapes are known to be right.
  };

  void consult_reference();
  [[nodiscard]] std::vector<OutputSpec> output_specs();

  /// Calls the kernel and notes its damage. False when it raised or gave the wrong shapes or dtypes.
  bool sample(Poison poison);
  bool accept(Run run, Poison poison);
  void note(Finding fault);
  void note_raised(const std::string& error);

  void judge(std::size_t output);
  void explain_difference(std::size_t output);
  [[nodiscard]] bool is_steady(std::size_t output) const;
  [[nodiscard]] bool is_right(std::size_t output, const Tensor& actual);
  [[nodiscard]] std::optional<Tensor> result_with(std::size_t output, Poison poison, std::optional<std::size_t> only);
  [[nodiscard]] std::optional<Finding> find_unwritten(std::size_t output);
  [[nodiscard]] std::optional<Finding> blame_poison(std::size_t output);
  void keep_tensors();

  Workbench& bench_;
  const Problem& problem_;
  const Assumptions& assumed_;
  const Case& case_;
  const Inputs& inputs_;
  const TrialOptions& options_;
  Poison second_poison_;
  std::optional<Oracle> oracle_;
  std::optional<Rig> rig_;
  std::vector<Sample> samples_;
  std::vector<Judgement> judgements_;
  Outcome outcome_;
};

/// The shapes and dtypes that the kernel must give.
[[nodiscard]] std::vector<OutputSpec> specs_of(const Truth& truth);

}  // namespace opvet::vetting
