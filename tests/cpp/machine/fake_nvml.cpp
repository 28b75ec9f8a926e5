// Two GPUs, behind the part of NVML's interface that opvet calls.
#include <array>
#include <cstdio>

namespace {

struct Device {
  const char* name;
  int major, minor;
};

constexpr std::array<Device, 2> devices = {{{"Fake T4", 7, 5}, {"Fake H100", 9, 0}}};

int copy(const char* text, char* buffer, unsigned room) { return std::snprintf(buffer, room, "%s", text) > 0 ? 0 : 1; }

}  // namespace

extern "C" {
int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
int nvmlSystemGetDriverVersion(char* buffer, unsigned room) { return copy("570.1", buffer, room); }
int nvmlDeviceGetName(const Device* device, char* buffer, unsigned room) { return copy(device->name, buffer, room); }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = devices.size();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const Device** device) {
  *device = &devices.at(index);
  return 0;
}

int nvmlDeviceGetCudaComputeCapability(const Device* device, int* major, int* minor) {
  *major = device->major;
  *minor = device->minor;
  return 0;
}
}
