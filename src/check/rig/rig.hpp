#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "check/inputs/inputs.hpp"
#include "check/rig/buffer.hpp"
#include "check/rig/watchdog.hpp"

namespace opvet::vetting {

struct OutputSpec {
  Shape shape;
  DType dtype;

  bool operator==(const OutputSpec&) const = default;
};

/// What one call of the kernel gave.
struct Run {
  std::vector<Tensor> outputs;
  std::optional<std::string> raised;
  std::vector<Finding> damage;  ///< Done to memory or to the floating-point mode.
};

/// The buffers of one case, at fixed addresses, and the means to call the kernel on them.
class Rig {
 public:
  /// Memory whose contents the result must not depend on: one for each buffer, and the heap.
  struct Source {
    enum Kind { input, output, scratch, heap } kind;
    std::string name;
    bool has_unused = false;
  };

  /// `outputs` matter only to a kernel that fills them.
  Rig(const Problem& problem, const Assumptions& assumed, const Case& of, const Inputs& inputs,
      const std::vector<OutputSpec>& outputs, ArenaPool& pool, Watchdog& watchdog);

  /// `inputs` have the case's shapes. With `only`, that source holds the poison and all others hold zeros.
  [[nodiscard]] Run run(const Inputs& inputs, Poison poison, std::optional<std::size_t> only = {});

  /// On a device, calls the kernel with a side stream on which its operands have yet to arrive, and reads the results
  /// on that stream. Work on any other comes too early or too late. Absent if the operands could not be held back.
  [[nodiscard]] std::optional<Run> run_on_side_stream(const Inputs& inputs, Poison poison);

  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }

  /// The source that holds this output.
  [[nodiscard]] std::size_t source_of(std::size_t output) const {
    return output < output_buffers_.size() ? output_buffers_[output] : buffers_.size();
  }

  /// What an element of this output holds if the kernel never writes it.
  [[nodiscard]] Filler untouched(std::size_t output, DType dtype, Poison poison) const;

  /// Of the worst aligned input or output.
  [[nodiscard]] int alignment() const;

 private:
  [[nodiscard]] std::size_t add_buffer(Source source, const OutputSpec& spec, Layout layout, Shape strides = {});
  [[nodiscard]] Call load(const Inputs& inputs, Poison poison, std::optional<std::size_t> only);
  [[nodiscard]] Run call_kernel(const Call& call);
  void await_device(CudaStream stream);
  void collect_outputs(Run& run) const;
  void inspect(Run& run) const;

  const Problem& problem_;
  const Assumptions& assumed_;
  const Case& case_;
  const Function& kernel_;
  ArenaPool& pool_;
  Watchdog& watchdog_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
  std::vector<Source> sources_;
  std::vector<std::optional<std::size_t>> input_buffers_;  ///< Absent for scalars.
  std::vector<std::size_t> output_buffers_;
  std::vector<std::size_t> scratch_buffers_;
  std::vector<Tensor> loaded_;
  HeapPoison heap_;
  bool prepared_ = false;
  double launch_seconds_ = 0;  ///< How long the last call on a device took to return.
};

}  // namespace opvet::vetting
