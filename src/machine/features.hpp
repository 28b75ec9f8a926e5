#pragma once

#include <span>
#include <string>
#include <string_view>

namespace opvet {

/// A run of CPUID bits: the names of one register's bits from `first_bit` up, with "-" for a bit that has none.
struct CpuidBits {
  enum Register { eax, ebx, ecx, edx };
  unsigned leaf, subleaf;
  Register reg;
  int first_bit;
  std::string_view names;
};

[[nodiscard]] std::span<const CpuidBits> cpuid_bits();

/// The names of the bits of AT_HWCAP and of AT_HWCAP2 on AArch64, from bit 0 up.
[[nodiscard]] std::span<const std::string_view, 2> hwcap_bits();

/// The vector and matrix instruction sets of both architectures, the likeliest to matter to a kernel first.
[[nodiscard]] std::span<const std::string_view> compute_features();

/// Every feature name of both architectures that opvet knows, sorted.
[[nodiscard]] std::span<const std::string_view> known_features();

/// False for a feature that CPUID reports and most kernels leave out of /proc/cpuinfo.
[[nodiscard]] bool shown_by_linux(std::string_view feature);

/// The name that lscpu gives to an Arm core.
[[nodiscard]] std::string arm_model(unsigned long implementer, unsigned long part);

}  // namespace opvet
