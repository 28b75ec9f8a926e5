#include <algorithm>
#include <array>
#include <cfenv>
#include <cstdint>
#include <cstring>

#include "machine/cpuinfo.hpp"
#include "machine/features.hpp"
#include "machine/probe.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"
#include "support/words.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#include <xmmintrin.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#else
#error "opvet supports x86-64 and AArch64"
#endif

namespace opvet {
namespace {

void add_features(Machine& machine, std::string_view names, std::uint64_t bits) {
  for (const std::string_view name : words(names)) {
    if ((bits & 1) != 0 && name != "-") machine.features.emplace(name);
    bits >>= 1;
  }
}

#if defined(__x86_64__)

/// All zero for a leaf that the CPU lacks.
std::array<unsigned, 4> cpuid(unsigned leaf, unsigned subleaf = 0) {
  std::array<unsigned, 4> out{};
  __get_cpuid_count(leaf, subleaf, out.data(), &out[1], &out[2], &out[3]);
  return out;
}

std::string brand() {
  std::array<char, 49> text{};
  for (unsigned i = 0; i < 3; ++i) std::memcpy(&text.at(16 * i), cpuid(0x80000002 + i).data(), 16);
  const std::string_view name = trim(text.data());
  return std::string(name.empty() ? "unnamed x86-64 CPU" : name);
}

/// Wide registers are usable only if the operating system saves them.
void drop_unsaved_features(Machine& machine) {
  unsigned saved = 0;
  unsigned high = 0;
  if ((cpuid(1)[CpuidBits::ecx] & bit_OSXSAVE) != 0) asm("xgetbv" : "=a"(saved), "=d"(high) : "c"(0));
  std::erase_if(machine.features, [&](const std::string& name) {
    unsigned needed = 0;
    if (name.starts_with("avx") || name.starts_with("fma") || name == "vaes" || name == "vpclmulqdq" || name == "f16c")
      needed = 0x6;
    if (name.starts_with("avx512") || name == "avx10") needed = 0xE6;
    if (name.starts_with("amx")) needed = 0x60000;
    return (saved & needed) != needed;
  });
}

/// The kernel knows features that programs cannot ask about, and withdraws broken ones. It has no say on vector
/// instructions, which an old kernel does not list, nor under an emulator, where it describes the host.
void add_system_features(Machine& machine) {
  try {
    const std::string text = read_system_file("/proc/cpuinfo");
    Machine listed = parse_cpuinfo(std::string_view(text).substr(0, text.find("\n\n")), "/proc/cpuinfo");
    if (listed.cpu != machine.cpu) return;
    std::erase_if(machine.features, [&](const std::string& name) {
      return !listed.features.contains(name) && std::ranges::count(compute_features(), name) == 0;
    });
    for (const CpuidBits& bits : cpuid_bits()) {
      for (const std::string_view name : words(bits.names)) listed.features.erase(std::string(name));
    }
    machine.features.merge(listed.features);
  } catch (const InputError&) {
    return;  // A sandbox may hide the file; the instruction sets are known without it.
  }
}

#endif

}  // namespace

#if defined(__x86_64__)

void probe_cpu(Machine& machine) {
  machine.arch = "x86_64";
  machine.cpu = brand();
  for (const CpuidBits& bits : cpuid_bits()) {
    add_features(machine, bits.names, cpuid(bits.leaf, bits.subleaf).at(bits.reg) >> bits.first_bit);
  }
  drop_unsaved_features(machine);
  add_system_features(machine);
}

#else

void probe_cpu(Machine& machine) {
  machine.arch = "aarch64";
  add_features(machine, hwcap_bits()[0], ::getauxval(AT_HWCAP));
  add_features(machine, hwcap_bits()[1], ::getauxval(AT_HWCAP2));
  std::uint64_t id = 0;
  if (machine.features.contains("cpuid")) asm volatile("mrs %0, midr_el1" : "=r"(id));
  machine.cpu = arm_model((id >> 24) & 0xFF, (id >> 4) & 0xFFF);
}

#endif

void probe_float_mode(Machine::Texts& settings) {
#if defined(__x86_64__)
  const unsigned control = _mm_getcsr();
  if ((control & 0x8000) != 0) settings["flush-to-zero"] = "on";
  if ((control & 0x40) != 0) settings["denormals-are-zero"] = "on";
#else
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  if ((control & (1U << 24)) != 0) settings["flush-to-zero"] = "on";
#endif
  const int rounding = std::fegetround();
  if (rounding != FE_TONEAREST) {
    settings["rounding"] = rounding == FE_UPWARD ? "up" : rounding == FE_DOWNWARD ? "down" : "toward-zero";
  }
}

}  // namespace opvet
