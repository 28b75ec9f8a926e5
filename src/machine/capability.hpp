#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "opvet/machine.hpp"
#include "opvet/report.hpp"

namespace opvet {

/// The capabilities that are more than one CPU feature, apart from `cuda>=X.Y`.
inline constexpr std::array<std::string_view, 6> named_capabilities = {"bf16", "bf16-native", "f16",
                                                                       "amx",  "cuda",        "cuda:bf16"};

/// The variables that cap oneDNN's instruction set, the one that wins first.
inline constexpr std::array<std::string_view, 2> cap_variables = {"ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"};

/// The one spelling of a capability: "cuda>=8.0" for "SM_80".
[[nodiscard]] std::string canonical_capability(std::string_view capability);

/// Why the machine lacks the capability, or nothing when it has it. Throws InputError for an unknown name.
[[nodiscard]] std::optional<std::string> why_missing(const Machine& machine, std::string_view capability);

/// `opvet::gate` on any machine. `must_have` is the value of OPVET_MUST_HAVE.
[[nodiscard]] Gate gate_on(const Machine& machine, std::span<const Capability> needs, std::string_view must_have);

/// Describes the machine, and fails it for each of `required` that it lacks.
Report judge_machine(const Machine& machine, std::span<const std::string> required);

}  // namespace opvet
