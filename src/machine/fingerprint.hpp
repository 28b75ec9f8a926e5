#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "opvet/machine.hpp"
#include "opvet/value.hpp"

namespace opvet {

/// The name of the JUnit property that holds `detail::machine_json`.
inline constexpr std::string_view machine_property = "opvet_machine";

/// `opvet stress` names a file in this variable, to which a test program writes the machine as it sees it.
inline constexpr const char* machine_file_variable = "OPVET_MACHINE_FILE";

/// The stored form, with its version. Printed as JSON, it is a `--machine` file.
[[nodiscard]] Details to_details(const Machine& machine);

/// Reads the stored form, or /proc/cpuinfo or lscpu text. Throws an InputError about `source`.
[[nodiscard]] Machine parse_machine(std::string_view text, const std::string& source);

/// A readable key that is equal for machines on which kernels run alike: it holds the CPU model, its vector and matrix
/// instruction sets, and the GPU models. It is the same whether the machine was probed or read from text.
[[nodiscard]] std::string machine_class(const Machine& machine);

/// One thing in which two machines differ; a side that lacks it is empty.
struct Difference {
  std::string name, first, second;
};

/// Leaves out host names, and what either side does not know.
[[nodiscard]] std::vector<Difference> differences(const Machine& first, const Machine& second);

/// Whether the fingerprint came from /proc/cpuinfo or lscpu text, which is silent on GPUs and settings.
[[nodiscard]] inline bool describes_cpu_only(const Machine& machine) {
  return machine.kernel.empty() && machine.gpus.empty() && machine.settings.empty();
}

/// The model without its clock speed, trade marks and padding, which tools print in different ways.
[[nodiscard]] std::string plain_model(std::string_view cpu);

/// The CPU model with its notable features, and the GPUs.
[[nodiscard]] std::string hardware_name(const Machine& machine);

/// "8.6".
[[nodiscard]] std::string compute_capability_text(int compute_capability);

}  // namespace opvet
