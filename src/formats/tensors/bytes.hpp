#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "support/file.hpp"

namespace opvet {

/// Read-only bytes, with whatever keeps them alive.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;

  /// The same memory, narrowed to `part`, which must lie inside `view`.
  [[nodiscard]] Bytes narrowed(std::string_view part) const { return {part, owner}; }
};

/// Maps a file. A pipe is spooled. Throws InputError.
[[nodiscard]] Bytes map_file(const std::filesystem::path& path);

/// Collects bytes that cannot be mapped where they lie, such as decompressed ones, in bounded memory: past one block
/// they go to an unnamed file in $TMPDIR, or else /var/tmp, which unlike /tmp is seldom itself in memory.
class Spool {
 public:
  static constexpr std::size_t block_size = std::size_t{1} << 20;

  void append(std::string_view bytes);
  [[nodiscard]] Bytes finish() &&;

 private:
  void flush();

  std::string block_;
  Descriptor file_;
  std::size_t flushed_ = 0;
};

}  // namespace opvet
