#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace opvet {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// False, with errno set, when not all could be written.
[[nodiscard]] bool write_all(const Descriptor& file, std::string_view bytes);

/// Throws an InputError that names the file, the action that failed and errno's reason.
[[noreturn]] void throw_file_error(const std::filesystem::path& path, std::string_view action);

/// The bytes of a file or pipe. Throws InputError when it cannot be read or holds more than `limit_mib` MiB.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::size_t limit_mib);

/// Replaces a file atomically and durably: after a crash it is whole, either old or new. Keeps its permissions, follows
/// a symbolic link, and makes missing folders. A device or pipe is written to directly. Throws InputError.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace opvet
