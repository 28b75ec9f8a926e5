#pragma once

#include "check/rig/buffer.hpp"
#include "cuda/backend.hpp"

namespace opvet::vetting {

/// An operand on the current CUDA device, between two poisoned guard zones. Buffer's own memory is its image, guard
/// zones and gaps included, so all poisoning and inspecting is done on the host.
class DeviceBuffer final : public Buffer {
 public:
  DeviceBuffer(Placement placement, ArenaPool& pool);

  [[nodiscard]] Operand operand() const override;
  void send() override;
  void withhold() override;
  void deliver(CudaStream stream) override;
  void fetch(CudaStream stream) override;

 private:
  gpu::Memory memory_;
  std::byte* start_;  ///< Of the first guard zone.
  gpu::Memory withheld_;
};

}  // namespace opvet::vetting
