#include "check/rig/device_reference.hpp"

#include <exception>

#include "check/rig/device_lost.hpp"
#include "cuda/backend.hpp"

namespace opvet::vetting {
namespace {

using detail::Call;
using detail::Operand;

/// A reference's operands are contiguous.
std::size_t bytes_in(const Operand& operand) { return operand.view.size() * size_of(operand.view.dtype); }

void upload(std::vector<Operand>& operands) {
  for (Operand& operand : operands) {
    if (operand.scalar) continue;
    const gpu::Memory memory = gpu::backend().allocate(bytes_in(operand) + 1);
    gpu::backend().copy_now(memory.get(), operand.view.data, bytes_in(operand));
    operand.view.data = memory.get();
    operand.owner = memory;
  }
}

void download(const std::vector<Operand>& from, const std::vector<Operand>& to) {
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (!to[i].scalar) gpu::backend().copy_now(const_cast<void*>(to[i].view.data), from[i].view.data, bytes_in(to[i]));
  }
}

void move_to_device(detail::Function& function) {
  if (!function) return;
  function.call = [inner = std::move(function.call)](const Call& on_host) {
    Call call = on_host;
    call.stream = CudaStream();
    blaming(DeviceLost::nobody, [&] {
      upload(call.inputs);
      upload(call.outputs);
    });
    std::vector<Tensor> results;
    std::exception_ptr raised;
    try {
      results = inner(call);
    } catch (const std::exception&) {
      raised = std::current_exception();
    }
    // What it raised may be a sticky error, which must end the check and not just skip the case.
    blaming(DeviceLost::reference, [&] {
      gpu::backend().wait_for_all();
      download(call.inputs, on_host.inputs);
      download(call.outputs, on_host.outputs);
    });
    if (raised) std::rethrow_exception(raised);
    return results;
  };
}

}  // namespace

detail::Job with_reference_on_device(detail::Job job) {
  move_to_device(job.reference);
  move_to_device(job.float32_reference);
  return job;
}

}  // namespace opvet::vetting
