#pragma once

#include <string>
#include <vector>

#include "opvet/machine.hpp"

namespace opvet {

/// Fills the architecture, model and features from what the CPU itself says, so that an emulator is seen through.
void probe_cpu(Machine& machine);

/// Adds the calling thread's floating-point mode, where it is not the default.
void probe_float_mode(Machine::Texts& settings);

/// For callers that need not wait for the GPU driver.
[[nodiscard]] Machine this_machine_without_gpus();

struct GpuProbe {
  std::vector<Gpu> gpus;
  std::vector<std::string> uuids;
  std::string driver;
};

/// Asks NVIDIA's management library, which does not start CUDA. Empty where that is not installed.
[[nodiscard]] GpuProbe probe_gpus();

/// The GPUs that a value of CUDA_VISIBLE_DEVICES leaves; all of them for null.
[[nodiscard]] std::vector<Gpu> visible_gpus(const GpuProbe& probe, const char* visible);

/// Names only, from the driver's files under /proc.
[[nodiscard]] std::vector<Gpu> listed_gpus();

/// The start of a small system file; empty if it cannot be read.
[[nodiscard]] std::string read_system_file(const std::string& path);

}  // namespace opvet
