#include "check/rig/float_mode.hpp"

#include <array>
#include <cstdint>
#include <string_view>

namespace opvet::vetting {
namespace {

struct Setting {
  std::uint64_t mask;
  std::string_view name;
};

#ifdef __x86_64__
std::uint64_t control_bits(const std::fenv_t& state) {
  return std::uint64_t{state.__control_word} << 32 | state.__mxcsr;
}

constexpr std::array settings = {Setting{0x8000, "flush-to-zero"}, Setting{0x40, "denormals-are-zero"},
                                 Setting{0x0C00'0000'6000, "the rounding mode"},
                                 Setting{0x003F'0000'1F80, "the exception masks"},
                                 Setting{0x0300'0000'0000, "the x87 precision"}};
#else
std::uint64_t control_bits(const std::fenv_t& state) { return state.__fpcr; }

constexpr std::array settings = {Setting{0x0108'0000, "flush-to-zero"}, Setting{0x00C0'0000, "the rounding mode"},
                                 Setting{0x0200'0000, "default NaN"}, Setting{0x9F00, "the exception traps"}};
#endif

}  // namespace

std::string FloatMode::changes() const {
  std::fenv_t now{};
  std::fegetenv(&now);
  const std::uint64_t changed = control_bits(now) ^ control_bits(saved_);
  std::string words;
  for (const Setting& setting : settings) {
    if ((changed & setting.mask) != 0) words += (words.empty() ? "" : " and ") + std::string(setting.name);
  }
  return words;
}

}  // namespace opvet::vetting
