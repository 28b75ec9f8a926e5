#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace opvet {

/// While it lives, this thread and those that it starts round to nearest, keep subnormals and do not trap. Kernels and
/// libraries built with -ffast-math leave other modes behind, under which a subnormal would equal zero.
class StandardArithmetic {
 public:
  StandardArithmetic() : saved_(read()) {
    if ((saved_ & ~flags) != standard) write(standard);
  }
  StandardArithmetic(const StandardArithmetic&) = delete;
  StandardArithmetic& operator=(const StandardArithmetic&) = delete;
  ~StandardArithmetic() {
    if ((saved_ & ~flags) != standard) write(saved_);
  }

 private:
#ifdef __x86_64__
  static constexpr std::uint64_t standard = 0x1F80;
  static constexpr std::uint64_t flags = 0x3F;
  static std::uint64_t read() { return _mm_getcsr(); }
  static void write(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#else
  static constexpr std::uint64_t standard = 0;
  static constexpr std::uint64_t flags = 0;
  static std::uint64_t read() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#endif

  std::uint64_t saved_;
};

}  // namespace opvet
