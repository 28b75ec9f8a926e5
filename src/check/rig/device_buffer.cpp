#include "check/rig/device_buffer.hpp"

namespace opvet::vetting {
namespace {

constexpr std::size_t guard_zone = 64 << 10;

/// The most that can be declared.
constexpr std::size_t largest_alignment = 4096;

Placement with_guard_zones(Placement placement) {
  placement.guard_zone = guard_zone;
  return placement;
}

}  // namespace

DeviceBuffer::DeviceBuffer(Placement placement, ArenaPool& pool)
    : Buffer(with_guard_zones(std::move(placement)), pool),
      memory_(gpu::backend().allocate(image().size() + largest_alignment)),
      start_(memory_.get() + -reinterpret_cast<std::uintptr_t>(memory_.get()) % largest_alignment) {}

Operand DeviceBuffer::operand() const {
  TensorView view = Buffer::operand().view;
  view.data = start_ + (static_cast<const std::byte*>(view.data) - image().data());
  return {view, memory_};
}

void DeviceBuffer::send() { gpu::backend().copy_now(start_, image().data(), image().size()); }

void DeviceBuffer::withhold() {
  gpu::Backend& cuda = gpu::backend();
  // Zeros, since a kernel that comes too early may index with them. A copy from the host could not be held back.
  cuda.clear(start_, image().size(), {});
  if (!withheld_) withheld_ = cuda.allocate(image().size());
  cuda.copy_now(withheld_.get(), image().data(), image().size());
}

void DeviceBuffer::deliver(CudaStream stream) { gpu::backend().copy(start_, withheld_.get(), image().size(), stream); }

void DeviceBuffer::fetch(CudaStream stream) { gpu::backend().copy_now(image().data(), start_, image().size(), stream); }

}  // namespace opvet::vetting
