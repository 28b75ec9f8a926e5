#include "cuda/backend.hpp"

#include <atomic>

#include "opvet/cuda.hpp"

namespace opvet::gpu {
namespace {

std::atomic<Backend*> replaced = nullptr;

}  // namespace

void Backend::copy_now(void* to, const void* from, std::size_t bytes, CudaStream stream) {
  if (bytes > 0) copy(to, from, bytes, stream);
  wait(stream);
}

Backend::Scratch Backend::borrow_scratch() {
  std::unique_lock lock(mutex_);
  Memory& memory = scratch_[current_device()];
  if (!memory) memory = allocate(Scratch::bytes);
  return {std::move(lock), memory.get()};
}

Backend& backend() {
  Backend* replacement = replaced;
  return replacement != nullptr ? *replacement : cuda_runtime();
}

void replace_backend(Backend* replacement) { replaced = replacement; }

DeviceScope::DeviceScope(int device) : before_(backend().current_device()), device_(device) {
  if (device_ != before_) backend().select_device(device_);
}

DeviceScope::~DeviceScope() {
  try {
    if (device_ != before_) backend().select_device(before_);
  } catch (const CudaError&) {  // NOLINT(bugprone-empty-catch): the next call on that device meets the same error.
  }
}

int device_holding(const void* address) {
  if (const std::optional<int> device = backend().device_of(address)) return *device;
  throw std::invalid_argument("a CudaView must point to device memory, but this one points to the host's");
}

}  // namespace opvet::gpu
