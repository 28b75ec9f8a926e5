#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "check/problem/assumptions.hpp"
#include "check/problem/signature.hpp"
#include "opvet/detail/job.hpp"

namespace opvet::vetting {

using detail::Call;
using detail::Function;
using detail::Operand;
using detail::Slot;

struct Input : Item {
  Argument argument;
  std::optional<SizeExpression> index_bound;
  std::optional<TensorView> example;
  std::optional<std::size_t> cotangent_of;  ///< It is the gradient of this output, and has its shape.

  /// Whether opvet chooses the values from its families, and so may also repeat them along an axis.
  [[nodiscard]] bool is_free() const { return !argument.custom && !argument.derived && !argument.unused; }
};

/// Whether the user gave any tolerance for an output.
[[nodiscard]] inline bool has_own_rule(const Within& rule) { return rule.rtol || rule.atol || rule.ulp || rule.steps; }

struct Output : Item {
  Within rule;
  std::optional<std::size_t> in_place;  ///< It is this input, overwritten.
  std::optional<std::size_t> alias;     ///< It may share this input's memory.
  bool gradient = false;
};

/// A parameter or a variant.
struct Axis {
  std::string name;
  std::vector<Value> values;
  bool variant = false;
};

struct Dimension {
  std::string name;
  SizeChoice choice;

  /// The allowed size that is closest to this one.
  [[nodiscard]] std::int64_t nearest(std::int64_t size) const;
};

/// The kernel for one dtype.
struct Build {
  DType dtype;
  const Function* kernel;
  std::vector<DType> inputs;
  std::vector<std::optional<DType>> outputs;  ///< Absent: it follows from the reference's.
  std::vector<DType> scratch;
};

/// One stage of a Job, parsed and found consistent. It refers to the Job.
struct Problem {
  /// Throws std::invalid_argument for misuse.
  Problem(const detail::Job& job, const detail::Stage& stage);

  const detail::Job& job;
  const CheckOptions& options;
  Signature signature;
  Assumptions assumed;
  std::vector<Axis> axes;
  std::vector<Dimension> dimensions;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<Build> builds;
  std::optional<int> device;  ///< The CUDA device of the kernel's operands, if they are on one.

  /// Also for the further outputs of an open signature.
  [[nodiscard]] Output output(std::size_t index) const;

  [[nodiscard]] bool is_overwritten(std::size_t input) const;
  [[nodiscard]] bool kernel_fills_outputs() const { return builds.front().kernel->fills_outputs; }
};

/// A parameter's value as the user wrote it.
[[nodiscard]] std::string spell(const Value& value);

}  // namespace opvet::vetting
