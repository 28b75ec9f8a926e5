#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "machine/probe.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

/// NVML's C interface, bound at run time. Each of its functions returns 0 on success.
struct Nvml {
  void* library = ::dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);

  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    void* function = library == nullptr ? nullptr : ::dlsym(library, name);
    return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  }

  template <class... Arguments>
  std::string text(const char* name, Arguments... arguments) const {
    constexpr unsigned room = 96;
    std::array<char, room + 1> buffer{};
    return call(name, arguments..., buffer.data(), room) ? buffer.data() : "";
  }
};

/// An entry of CUDA_VISIBLE_DEVICES is an index or the start of a UUID. Returns the GPU count for one that is neither.
std::size_t index_of(const GpuProbe& probe, std::string_view entry) {
  if (entry.starts_with("MIG-")) return 0;  // A partition's UUID does not name its GPU.
  if (entry.starts_with("GPU-")) {
    return std::ranges::find_if(probe.uuids, [&](const std::string& uuid) { return uuid.starts_with(entry); }) -
           probe.uuids.begin();
  }
  return leading_integer(entry).value_or(probe.gpus.size());
}

}  // namespace

GpuProbe probe_gpus() {
  const Nvml nvml;
  GpuProbe probe;
  if (!nvml.call("nvmlInit_v2")) return probe;
  probe.driver = nvml.text("nvmlSystemGetDriverVersion");
  unsigned count = 0;
  nvml.call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    if (!nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device)) continue;
    int major = 0;
    int minor = 0;
    nvml.call("nvmlDeviceGetCudaComputeCapability", device, &major, &minor);
    probe.gpus.push_back({nvml.text("nvmlDeviceGetName", device), 10 * major + minor});
    probe.uuids.push_back(nvml.text("nvmlDeviceGetUUID", device));
  }
  nvml.call("nvmlShutdown");
  return probe;
}

std::vector<Gpu> visible_gpus(const GpuProbe& probe, const char* visible) {
  if (visible == nullptr) return probe.gpus;
  std::vector<Gpu> gpus;
  for (const std::string_view entry : split(visible, ',')) {
    const std::size_t index = index_of(probe, trim(entry));
    if (index >= probe.gpus.size()) break;  // As in CUDA, a bad entry ends the list.
    gpus.push_back(probe.gpus[index]);
  }
  return gpus;
}

std::vector<Gpu> listed_gpus() {
  std::vector<Gpu> gpus;
  std::error_code absent;
  for (const auto& folder : std::filesystem::directory_iterator("/proc/driver/nvidia/gpus", absent)) {
    const std::string text = read_system_file(folder.path() / "information");
    constexpr std::string_view key = "Model:";
    if (text.starts_with(key)) gpus.push_back({std::string(trim(split(text, '\n')[0].substr(key.size())))});
  }
  return gpus;
}

}  // namespace opvet
