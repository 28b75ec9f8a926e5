#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "check/plan/case.hpp"

namespace opvet::vetting {

/// The values of one case, rounded to the kernel's dtypes. Scalars are float64, int64 or bool tensors of rank 0.
struct Inputs {
  Sizes sizes;
  std::vector<Tensor> values;
  std::vector<std::optional<Tensor>> unused;  ///< Boolean masks.
  std::uint64_t seed = 0;
  double weight_step = 0;  ///< For Job::nudge_weights, as is the draw.
  std::uint64_t weight_draw = 0;
};

struct InputOptions {
  /// Whether each output element depends on one element of each input. It is asked only when that matters.
  std::function<bool()> elementwise;
  std::optional<std::size_t> redrawn;  ///< This input gets other values than the case's own.
  bool unrestricted = false;           ///< Floats ignore their declared ranges, generators and examples.
};

/// Absent when the case does not apply: NaN where no input can hold one, or an index into nothing.
/// Throws Raised when a user's generator or the reference does.
[[nodiscard]] std::optional<Inputs> make_inputs(const Problem& problem, const Case& of, const InputOptions& options);

/// Calls a user's callback for a tensor of this shape, and rounds what it gives to the dtype.
[[nodiscard]] Tensor call_maker(const Problem& problem, const Maker& maker, const Inputs& known, std::string_view name,
                                const Shape& shape, DType dtype);

}  // namespace opvet::vetting
