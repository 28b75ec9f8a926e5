#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace opvet::vetting {

/// Page-aligned memory with inaccessible pages on both sides. Only the pages in use are ever committed.
class Arena {
 public:
  Arena(std::size_t capacity, std::size_t guard);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  [[nodiscard]] std::byte* begin() const { return mapping_ + guard_; }
  [[nodiscard]] std::byte* end() const { return begin() + capacity_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::size_t guard() const { return guard_; }

  /// Protects the guard pages again, after the signal handler has opened some.
  void close_guards() const;

 private:
  std::size_t capacity_;
  std::size_t guard_;
  std::byte* mapping_;
};

/// Reuses arenas from case to case, which saves their page faults. One that a kernel has kept is never reused.
class ArenaPool {
 public:
  [[nodiscard]] std::shared_ptr<Arena> take(std::size_t bytes);

  /// Lets go of the arenas that others still hold.
  void forget_held();

 private:
  std::vector<std::shared_ptr<Arena>> arenas_;
};

}  // namespace opvet::vetting
