#include "check/rig/arena.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace opvet::vetting {
namespace {

/// A multiple of every page size.
constexpr std::size_t granule = 1 << 16;

/// Wide enough to catch an index that is off by whole rows.
constexpr std::size_t usual_guard = 16 << 20;

std::size_t round_up(std::size_t bytes) { return (bytes + granule - 1) / granule * granule; }

std::byte* reserve(std::byte* at, std::size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != nullptr ? MAP_FIXED : 0);
  void* memory = ::mmap(at, bytes, PROT_NONE, flags, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::byte*>(memory);
}

}  // namespace

Arena::Arena(std::size_t capacity, std::size_t guard)
    : capacity_(round_up(capacity)), guard_(round_up(guard)), mapping_(reserve(nullptr, capacity_ + 2 * guard_)) {
  if (::mprotect(begin(), capacity_, PROT_READ | PROT_WRITE) != 0) {
    ::munmap(mapping_, capacity_ + 2 * guard_);
    throw std::bad_alloc();
  }
}

Arena::~Arena() { ::munmap(mapping_, capacity_ + 2 * guard_); }

void Arena::close_guards() const {
  reserve(mapping_, guard_);
  reserve(end(), guard_);
}

std::shared_ptr<Arena> ArenaPool::take(std::size_t bytes) {
  const auto is_free = [](const std::shared_ptr<Arena>& arena) { return arena.use_count() == 1; };
  const auto found = std::ranges::find_if(arenas_, is_free);
  if (found != arenas_.end() && (*found)->capacity() >= bytes) return *found;
  auto arena = std::make_shared<Arena>(std::max<std::size_t>(bytes, 4 << 20), usual_guard);
  return found == arenas_.end() ? arenas_.emplace_back(arena) : *found = arena;
}

void ArenaPool::forget_held() {
  std::erase_if(arenas_, [](const std::shared_ptr<Arena>& arena) { return arena.use_count() > 1; });
}

}  // namespace opvet::vetting
