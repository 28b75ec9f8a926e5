#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace opvet {

struct Gpu {
  std::string name;
  int compute_capability = 0;  ///< Ten times the major number plus the minor: 86 for 8.6.

  bool operator==(const Gpu&) const = default;
};

/// The fingerprint of a machine, and of the settings that change numerics. What is not known is empty or 0.
struct Machine {
  using Texts = std::map<std::string, std::string, std::less<>>;

  std::string host;
  std::string arch;  ///< "x86_64" or "aarch64".
  std::string cpu;
  int cores = 0;                                ///< The logical processors that the process may use.
  std::set<std::string, std::less<>> features;  ///< Spelled as in /proc/cpuinfo.
  std::string os;
  std::string kernel;
  std::string libc;
  std::vector<Gpu> gpus;  ///< Those that CUDA_VISIBLE_DEVICES leaves.
  std::string gpu_driver;
  Texts settings;  ///< Variables from a fixed list, and the floating-point mode where it is not the default.
  Texts versions;  ///< Of loaded frameworks.
  Texts facts;     ///< The user's own values.

  bool operator==(const Machine&) const = default;
};

/// Hardware is probed once, without loading CUDA; settings and facts are as they are now, on the calling thread.
[[nodiscard]] Machine this_machine();

/// One line about this machine. Cheap after the first call, thread-safe, and loads no GPU library.
[[nodiscard]] std::string machine_summary();

/// One line about any machine.
[[nodiscard]] std::string summary(const Machine& machine);

/// Adds a value to this process's fingerprint, or replaces it. Thread-safe.
void fact(std::string name, std::string value);

/// Reads what `opvet env --save` writes, or saved /proc/cpuinfo or lscpu text. Throws std::invalid_argument.
[[nodiscard]] Machine load_machine(const std::filesystem::path& path);

}  // namespace opvet
