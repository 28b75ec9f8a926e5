#pragma once

// `check` with the types erased. The C++ templates and the Python binding both come down to this.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "opvet/check_options.hpp"
#include "opvet/cuda_stream.hpp"
#include "opvet/report.hpp"

namespace opvet::detail {

/// Writable memory handed to a callable. It stays valid for as long as a copy of `owner` lives.
struct Operand {
  TensorView view;
  std::shared_ptr<void> owner;
  bool scalar = false;  ///< To be passed as a number. The view is a float64, int64 or bool of rank 0.
};

struct Call {
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;  ///< Buffers to fill, for a callable that takes them.
  std::vector<Operand> scratch;
  Sizes sizes;
  std::size_t cotangents = 0;        ///< So many of the last inputs are gradients of the outputs.
  std::optional<CudaStream> stream;  ///< Present when all but the scalars are on a device: where to launch.
  std::byte heap_poison{};           ///< What memory that the callable allocates on the device should hold.
};

/// One parameter of a C++ callable.
struct Slot {
  enum class Role { input, in_place, number, text, output, scratch, stream };
  Role role;
  DType dtype;
};

struct Function {
  /// Returns the outputs, unless it fills buffers. A std::exception counts as "raised"; any other ends the check.
  std::function<std::vector<Tensor>(const Call&)> call;
  bool fills_outputs = false;
  bool takes_stream = false;               ///< Whether it can be told on which stream to launch.
  std::optional<std::vector<Slot>> slots;  ///< Absent for a callable that takes any dtype.

  /// Called before a case's first call and outside all instrumentation, for instance to compile. May be empty.
  std::function<void(const Call&)> prepare;

  explicit operator bool() const { return static_cast<bool>(call); }
};

/// A kernel, or one of the named stages through which it is lowered.
struct Stage {
  std::string name;
  std::vector<Function> kernels;  ///< One that takes any dtype, or one for each dtype.
};

struct Job {
  std::vector<Stage> stages;
  Function reference;
  Function float32_reference;  ///< The same on float32, where it can run so.
  /// For a reference with weights of its own. Called before each of its calls, it moves every weight from its first
  /// value by the relative `step`, up or down as `draw` decides.
  std::function<void(double step, std::uint64_t draw)> nudge_weights;
  std::string signature;
  CheckOptions options;
  bool gradients = false;  ///< The callables also take a cotangent for each output, and return each input's gradient.
};

/// Throws std::invalid_argument for misuse.
Report vet(const Job& job);

}  // namespace opvet::detail
