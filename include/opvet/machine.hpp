#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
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

/// Something that a test needs: "bf16", "cuda>=8.0", a CPU feature, or the user's own predicate.
struct Capability {
  Capability(const char* name) : name(name) {}
  Capability(std::string name) : name(std::move(name)) {}
  /// OPVET_MUST_HAVE knows this predicate as "user:NAME".
  Capability(std::string name, std::function<bool()> holds) : name(std::move(name)), holds(std::move(holds)) {}
  template <std::predicate Predicate>
  Capability(Predicate holds) : Capability("predicate", std::move(holds)) {}

  std::string name;
  std::function<bool()> holds;  ///< Empty for one of opvet's own.
};

/// What a test does about the capabilities that it needs.
struct Gate {
  enum class Action { run, skip, fail };

  Action action = Action::run;
  std::string reason;
};

/// Skips when a capability is missing, or fails when OPVET_MUST_HAVE lists it. Throws std::invalid_argument for an
/// unknown name in either place.
[[nodiscard]] Gate gate(const std::vector<Capability>& needs);

/// Throws std::invalid_argument for an unknown name.
[[nodiscard]] bool has(std::string_view capability);

namespace detail {

/// The fingerprint of a test run: its settings are those of the first call, since a test that fails may leave them
/// changed.
[[nodiscard]] Machine run_machine();

/// The fingerprint as one line of JSON, for a JUnit property.
[[nodiscard]] std::string machine_json(const Machine& machine);

/// Whether this process runs under `opvet stress`, which then wants its view of the machine.
[[nodiscard]] bool under_stress();
void tell_stress(const Machine& machine);

}  // namespace detail
}  // namespace opvet
