#include <fcntl.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <stdexcept>

#include "machine/probe.hpp"
#include "opvet/machine.hpp"
#include "support/environment.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

/// The only variables that a fingerprint records, so that sharing one shares no secret.
constexpr std::array recorded_variables = {"OMP_NUM_THREADS",
                                           "MKL_NUM_THREADS",
                                           "OPENBLAS_NUM_THREADS",
                                           "BLIS_NUM_THREADS",
                                           "ONEDNN_MAX_CPU_ISA",
                                           "DNNL_MAX_CPU_ISA",
                                           "ONEDNN_DEFAULT_FPMATH_MODE",
                                           "DNNL_DEFAULT_FPMATH_MODE",
                                           "ATEN_CPU_CAPABILITY",
                                           "NPY_DISABLE_CPU_FEATURES",
                                           "NPY_ENABLE_CPU_FEATURES",
                                           "MKL_ENABLE_INSTRUCTIONS",
                                           "MKL_CBWR",
                                           "OPENBLAS_CORETYPE",
                                           "CUDA_LAUNCH_BLOCKING",
                                           "CUBLAS_WORKSPACE_CONFIG",
                                           "NVIDIA_TF32_OVERRIDE",
                                           "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE"};

struct Facts {
  std::mutex mutex;
  Machine::Texts values;
};

Facts& facts() {
  static Facts instance;
  return instance;
}

std::string os_name() {
  constexpr std::string_view key = "PRETTY_NAME=";
  const std::string text = read_system_file("/etc/os-release");
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with(key)) continue;
    std::string name(line.substr(key.size()));
    std::erase(name, '"');
    return name;
  }
  return "Linux";
}

std::string libc_name() {
  std::array<char, 64> name{};
#ifdef _CS_GNU_LIBC_VERSION
  ::confstr(_CS_GNU_LIBC_VERSION, name.data(), name.size());
#endif
  return name.data();
}

int usable_cores() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN));
}

/// All that cannot change while the process runs, but for GPUs.
const Machine& fixed_part() {
  static const Machine fixed = [] {
    utsname names{};
    ::uname(&names);
    Machine machine{.host = names.nodename, .os = os_name(), .kernel = names.release, .libc = libc_name()};
    probe_cpu(machine);
    return machine;
  }();
  return fixed;
}

Machine::Texts current_settings() {
  Machine::Texts settings;
  for (const char* name : recorded_variables) {
    if (const std::string value = environment(name); !value.empty()) settings[name] = value;
  }
  probe_float_mode(settings);
  return settings;
}

}  // namespace

std::string read_system_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(4096, '\0');
  text.resize(std::max<ssize_t>(file ? ::read(file.get(), text.data(), text.size()) : 0, 0));
  return text;
}

Machine this_machine_without_gpus() {
  Machine machine = fixed_part();
  machine.cores = usable_cores();
  machine.settings = current_settings();
  return machine;
}

Machine this_machine() {
  static const GpuProbe probe = probe_gpus();
  Machine machine = this_machine_without_gpus();
  machine.gpus = visible_gpus(probe, std::getenv("CUDA_VISIBLE_DEVICES"));
  machine.gpu_driver = probe.driver;
  const std::scoped_lock lock(facts().mutex);
  machine.facts = facts().values;
  return machine;
}

Machine detail::run_machine() {
  static const Machine at_start = this_machine();
  Machine machine = at_start;
  const std::scoped_lock lock(facts().mutex);
  machine.facts = facts().values;
  return machine;
}

std::string machine_summary() {
  static const std::string hardware = [] {
    Machine machine = fixed_part();
    machine.cores = usable_cores();
    machine.gpus = listed_gpus();
    return summary(machine);
  }();
  std::string line = hardware;
  for (const auto& [key, value] : current_settings())
    line.append(", ").append(key).append("=").append(printable(value));
  return line;
}

void fact(std::string name, std::string value) {
  if (name.empty()) throw std::invalid_argument("a fact needs a name");
  const std::scoped_lock lock(facts().mutex);
  facts().values.insert_or_assign(std::move(name), std::move(value));
}

}  // namespace opvet
