#include "check/rig/poison.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstring>

#include "check/problem/numbers.hpp"
#include "support/environment.hpp"

namespace opvet::vetting {
namespace {

/// glibc cannot be asked for the setting, so one that the user made could not be put back.
bool user_perturbs_heap() {
  return !environment("MALLOC_PERTURB_").empty() ||
         environment("GLIBC_TUNABLES").find("malloc.perturb") != std::string::npos;
}

}  // namespace

Filler::Filler(Poison poison, DType dtype) : width_(size_of(dtype)) {
  if (poison == Poison::zero) return;
  if (is_inexact(dtype)) {
    bytes_.fill(std::byte(poison == Poison::nan ? 0xFF : poison == Poison::huge ? 0x7B : 0xFB));
    if (dtype == DType::float4_e2m1fn) bytes_[0] &= std::byte{0xF};
  } else if (dtype == DType::boolean) {
    bytes_[0] = std::byte(poison == Poison::nan ? 1 : 0);
  } else {
    bytes_[0] = std::byte(poison == Poison::nan ? 113 : 2);
  }
}

Filler::Filler(std::byte every, DType dtype) : width_(size_of(dtype)) { bytes_.fill(every); }

void Filler::fill(std::span<std::byte> bytes) const {
  if (bytes.empty()) return;
  std::memcpy(bytes.data(), bytes_.data(), width_);
  for (std::size_t done = width_; done < bytes.size(); done *= 2) {
    std::memcpy(bytes.data() + done, bytes.data(), std::min(done, bytes.size() - done));
  }
}

bool Filler::is_at(const std::byte* element) const { return std::memcmp(element, bytes_.data(), width_) == 0; }

std::size_t Filler::find_other(std::span<const std::byte> bytes) const {
  if (bytes.empty() ||
      (is_at(bytes.data()) && std::memcmp(bytes.data(), bytes.data() + width_, bytes.size() - width_) == 0)) {
    return bytes.size();
  }
  std::size_t offset = 0;
  while (offset < bytes.size() && is_at(&bytes[offset])) offset += width_;
  return offset;
}

// A calloc on another thread trusts fresh pages to be zero once the setting is off, though they were filled while it
// was on. So callers go from NaN to zeros, and the setting is turned off only later.
HeapPoison::~HeapPoison() {
  if (on_) ::mallopt(M_PERTURB, 0);
}

void HeapPoison::set(std::byte every) {
  static const bool leave_alone = user_perturbs_heap();
  if (leave_alone) return;
  on_ = true;
  // Blocks are filled with the complement of the low byte; 0 would mean "off".
  ::mallopt(M_PERTURB, 0x100 | std::to_integer<int>(~every));
}

}  // namespace opvet::vetting
