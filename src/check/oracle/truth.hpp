#pragma once

#include <optional>
#include <vector>

#include "check/inputs/inputs.hpp"

namespace opvet::vetting {

/// One tensor for each output.
using Results = std::vector<Tensor>;

/// What the reference says about one case, and about inputs near it.
class Truth {
 public:
  /// Runs the reference. Throws Raised when it refuses the case, or gives what the signature does not describe.
  Truth(const Problem& problem, const Assumptions& assumed, Case of, Inputs inputs);

  const Problem& problem;
  const Assumptions& assumed;
  const Case of;
  const Inputs inputs;

  [[nodiscard]] std::size_t count() const { return outputs_.size(); }
  [[nodiscard]] const Output& output(std::size_t i) const { return outputs_[i].item; }

  /// As the reference gave it, and as float64.
  [[nodiscard]] const Tensor& result(std::size_t i) const { return outputs_[i].result; }
  [[nodiscard]] std::span<const double> values(std::size_t i) const;

  /// The dtype that the kernel must give.
  [[nodiscard]] DType dtype(std::size_t i) const { return outputs_[i].dtype; }

  /// Whether the user declared this part of the output unused.
  [[nodiscard]] bool is_unused(std::size_t i, std::size_t part) const;

  /// A result with what the user left open taken out: unused elements are zero, and slices in any order are sorted.
  [[nodiscard]] Tensor normalised(std::size_t i, const Tensor& result) const;

  /// The results for other inputs, normalised and widened. Absent when the reference refuses them, or when shapes
  /// change.
  [[nodiscard]] std::optional<Results> elsewhere(const Inputs& other, bool in_float32 = false) const;

 private:
  struct Known {
    Output item;
    DType dtype;
    Tensor result;
    Tensor wide;
    std::optional<Tensor> unused;
  };

  std::vector<Known> outputs_;
};

}  // namespace opvet::vetting
