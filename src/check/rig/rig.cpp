#include "check/rig/rig.hpp"

#include <algorithm>

#include "check/inputs/reference.hpp"
#include "check/plan/layouts.hpp"
#include "check/problem/numbers.hpp"
#include "check/rig/device_buffer.hpp"
#include "check/rig/device_lost.hpp"
#include "check/rig/float_mode.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"
#include "tensor/addressing.hpp"
#include "tensor/convert.hpp"

namespace opvet::vetting {
namespace {

Tensor with_poison(const Tensor& values, const Tensor& mask, const Filler& poison) {
  Tensor poisoned = copy_of(values);
  const std::size_t width = size_of(values.dtype());
  const std::span<const bool> unused = mask.values<bool>();
  const std::span<std::byte> bytes = bytes_of(poisoned);
  for (std::size_t i = 0; i < unused.size(); ++i) {
    if (unused[i]) poison.fill(bytes.subspan(i * width, width));
  }
  return poisoned;
}

Finding stray_finding(const std::string& name, const Stray& stray) {
  std::string place = fmt::format("in a gap between its elements, at byte {}", stray.offset);
  if (stray.offset < 0) place = fmt::format("{} before its start", count_of(-stray.offset, "byte"));
  if (stray.offset == stray.extent) place = "just past its end";
  if (stray.offset > stray.extent)
    place = fmt::format("{} past its end", count_of(stray.offset - stray.extent, "byte"));
  return {.kind = "out-of-bounds",
          .subject = name,
          .message = fmt::format("the kernel {} {}", stray.verb, place),
          .details = {{"access", stray.verb}, {"offset", stray.offset}}};
}

Finding modified_finding(const std::string& name, const Tensor& before, const Tensor& after) {
  const auto differs = std::ranges::mismatch(bytes_of(before), bytes_of(after)).in1 - bytes_of(before).begin();
  const Shape index = unravel(differs / std::int64_t(size_of(before.dtype())), before.shape());
  return {.kind = "input-modified",
          .subject = name,
          .message = fmt::format("the kernel changed this input, first at {}", to_string(index))};
}

/// The strides of an example, in elements; none when they cannot be laid out afresh.
Shape example_strides(const TensorView& example) {
  const auto width = static_cast<std::int64_t>(size_of(example.dtype));
  const auto fits = [&](std::int64_t stride) { return stride >= 0 && stride % width == 0; };
  return std::ranges::all_of(example.byte_strides, fits) ? element_strides(example) : Shape();
}

}  // namespace

Rig::Rig(const Problem& problem, const Assumptions& assumed, const Case& of, const Inputs& inputs,
         const std::vector<OutputSpec>& outputs, ArenaPool& pool, Watchdog& watchdog)
    : problem_(problem),
      assumed_(assumed),
      case_(of),
      kernel_(*problem.builds[of.build].kernel),
      pool_(pool),
      watchdog_(watchdog) {
  pool.forget_held();
  for (std::size_t i = 0; i < inputs.values.size(); ++i) {
    const Input& input = problem.inputs[i];
    const Shape strides = of.layouts[i].kind == Layout::example ? example_strides(*input.example) : Shape();
    input_buffers_.emplace_back();
    if (input.scalar) continue;
    input_buffers_[i] = add_buffer({Source::input, input.name, inputs.unused[i].has_value()},
                                   {inputs.values[i].shape(), inputs.values[i].dtype()}, of.layouts[i], strides);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Output output = problem.output(i);
    const bool aliased = of.probe == Probe::alias && of.variation == i;
    if (const std::optional<std::size_t> shared = aliased ? output.alias : output.in_place) {
      const Tensor& input = inputs.values[*shared];
      require(input_buffers_[*shared] && outputs[i] == OutputSpec{input.shape(), input.dtype()},
              "{} cannot share the memory of {}: they differ in shape or dtype", output.name,
              problem.inputs[*shared].name);
      output_buffers_.push_back(*input_buffers_[*shared]);
    } else {
      const std::size_t place = inputs.values.size() + i;
      output_buffers_.push_back(add_buffer({Source::output, output.name}, outputs[i],
                                           place < of.layouts.size() ? of.layouts[place] : Layout()));
    }
  }
  for (std::size_t i = 0; i < problem.signature.scratch.size(); ++i) {
    const Item& item = problem.signature.scratch[i];
    const OutputSpec spec{*item.shape(variables(problem, of.point)), problem.builds[of.build].scratch[i]};
    scratch_buffers_.push_back(add_buffer({Source::scratch, item.name}, spec, {}));
  }
  sources_.push_back({Source::heap, "heap"});
}

std::size_t Rig::add_buffer(Source source, const OutputSpec& spec, Layout layout, Shape strides) {
  if (strides.empty()) strides = strides_of(spec.shape, layout);
  const Placement placement{spec.shape,   spec.dtype,         std::move(strides), layout.kind,
                            case_.at_end, assumed_.alignment, assumed_.slack};
  blaming(DeviceLost::nobody, [&] {
    buffers_.push_back(problem_.device ? std::make_unique<DeviceBuffer>(placement, pool_)
                                       : std::make_unique<Buffer>(placement, pool_));
  });
  sources_.push_back(std::move(source));
  return buffers_.size() - 1;
}

Call Rig::load(const Inputs& inputs, Poison poison, std::optional<std::size_t> only) {
  const auto filler = [&](std::size_t buffer) {
    const Source& source = sources_[buffer];
    const bool cleared = source.kind != Source::input && assumed_.zeroed.covers(source.name);
    return Filler(cleared || only.value_or(buffer) != buffer ? Poison::zero : poison, buffers_[buffer]->dtype());
  };
  for (std::size_t i = 0; i < buffers_.size(); ++i) buffers_[i]->fill(filler(i));
  const bool poisons_heap = only.value_or(buffers_.size()) == buffers_.size();
  Call call{.sizes = inputs.sizes, .heap_poison = HeapPoison::byte_of(poisons_heap ? poison : Poison::zero)};
  loaded_ = inputs.values;
  for (std::size_t i = 0; i < loaded_.size(); ++i) {
    call.cotangents += problem_.inputs[i].cotangent_of ? 1 : 0;
    if (const std::optional<std::size_t> buffer = input_buffers_[i]) {
      if (inputs.unused[i]) loaded_[i] = with_poison(loaded_[i], *inputs.unused[i], filler(*buffer));
      buffers_[*buffer]->write(loaded_[i]);
      call.inputs.push_back(buffers_[*buffer]->operand());
    } else {
      call.inputs.push_back(operand_of(loaded_[i], true));
    }
  }
  for (std::size_t i = 0; i < output_buffers_.size(); ++i) {
    const bool in_place = i < problem_.outputs.size() && problem_.outputs[i].in_place;
    if (!in_place) call.outputs.push_back(buffers_[output_buffers_[i]]->operand());
  }
  for (const std::size_t buffer : scratch_buffers_) call.scratch.push_back(buffers_[buffer]->operand());
  return call;
}

Run Rig::run(const Inputs& inputs, Poison poison, std::optional<std::size_t> only) {
  Call call = load(inputs, poison, only);
  if (!problem_.device) return call_kernel(call);
  call.stream = CudaStream();
  blaming(DeviceLost::nobody, [&] {
    // A new thread starts on device 0.
    gpu::backend().select_device(*problem_.device);
    for (const auto& buffer : buffers_) buffer->send();
  });
  return call_kernel(call);
}

std::optional<Run> Rig::run_on_side_stream(const Inputs& inputs, Poison poison) {
  Call call = load(inputs, poison, {});
  bool arrived = false;
  blaming(DeviceLost::nobody, [&] {
    gpu::Backend& cuda = gpu::backend();
    call.stream = cuda.side_stream();
    for (const auto& buffer : buffers_) buffer->withhold();
    // It must outlast the kernel's launches. It cannot wait for the call to return, since a kernel may wait for it.
    cuda.delay(std::min(0.02 + 4 * launch_seconds_, 1.0), *call.stream);
    for (const auto& buffer : buffers_) buffer->deliver(*call.stream);
    arrived = cuda.is_idle(*call.stream);
  });
  return arrived ? std::nullopt : std::optional(call_kernel(call));
}

Run Rig::call_kernel(const Call& call) {
  const Stopwatch elapsed;
  Run run;
  {
    const FloatMode mode;
    try {
      if (!std::exchange(prepared_, true) && kernel_.prepare) kernel_.prepare(call);
      const Watchdog::Call watched(watchdog_);
      heap_.set(call.heap_poison);
      run.outputs = kernel_.call(call);
    } catch (const Misuse&) {
      throw;
    } catch (const std::exception& error) {
      run.raised = error.what();
    }
    heap_.set(std::byte{0});
    if (const std::string changes = mode.changes(); !changes.empty()) {
      run.damage.push_back({.kind = "fp-mode", .message = fmt::format("the kernel left {} changed", changes)});
    }
  }
  if (call.stream) {
    if (call.stream->handle == nullptr) launch_seconds_ = elapsed();
    await_device(*call.stream);
  }
  if (!run.raised) collect_outputs(run);
  inspect(run);
  return run;
}

void Rig::await_device(CudaStream stream) {
  const Watchdog::Call watched(watchdog_);
  blaming(DeviceLost::kernel, [&] {
    // Only a run on the side stream is to depend on where the kernel launched.
    if (stream.handle == nullptr) gpu::backend().wait_for_all();
    for (const auto& buffer : buffers_) buffer->fetch(stream);
    gpu::backend().wait_for_all();
  });
}

void Rig::collect_outputs(Run& run) const {
  if (kernel_.fills_outputs) {
    run.outputs.clear();
    for (const std::size_t buffer : output_buffers_) run.outputs.push_back(buffers_[buffer]->read());
    return;
  }
  const auto read_input = [&](std::size_t input) { return buffers_[*input_buffers_[input]]->read(); };
  insert_in_place(problem_, run.outputs, read_input);
  // Whatever the kernel returned for it, the caller will look in the input.
  for (std::size_t i = 0; i < std::min(run.outputs.size(), problem_.outputs.size()); ++i) {
    if (problem_.outputs[i].in_place) run.outputs[i] = read_input(*problem_.outputs[i].in_place);
  }
}

void Rig::inspect(Run& run) const {
  for (std::size_t i = 0; i < loaded_.size(); ++i) {
    const std::string& name = problem_.inputs[i].name;
    if (!input_buffers_[i] || problem_.is_overwritten(i) || assumed_.clobbers.covers(name)) continue;
    if (std::ranges::count(output_buffers_, *input_buffers_[i]) > 0) continue;
    const Tensor after = buffers_[*input_buffers_[i]]->read();
    if (!same_bits(loaded_[i], after)) run.damage.push_back(modified_finding(name, loaded_[i], after));
  }
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (const auto stray = buffers_[i]->find_stray()) run.damage.push_back(stray_finding(sources_[i].name, *stray));
  }
}

Filler Rig::untouched(std::size_t output, DType dtype, Poison poison) const {
  return output < output_buffers_.size() ? Filler(poison, dtype) : Filler(HeapPoison::byte_of(poison), dtype);
}

int Rig::alignment() const {
  int worst = 64;
  for (const auto& buffer : buffers_) worst = std::min(worst, buffer->alignment());
  return worst;
}

}  // namespace opvet::vetting
