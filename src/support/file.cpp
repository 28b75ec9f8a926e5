#include "support/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <random>
#include <system_error>
#include <tuple>

#include "support/folders.hpp"
#include "support/input_error.hpp"

namespace opvet {

namespace fs = std::filesystem;

bool write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void throw_file_error(const fs::path& path, std::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  throw InputError(path.string(), fmt::format("cannot be {}: {}", action, reason));
}

std::string read_file(const fs::path& path, std::size_t limit_mib) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) throw_file_error(path, "read");
  const auto require_room = [&](std::size_t size) {
    if (size > limit_mib << 20) throw InputError(path.string(), fmt::format("is over the limit of {} MiB", limit_mib));
  };
  require_room(status.st_size);
  std::string bytes;
  bytes.reserve(status.st_size);
  std::array<char, 65536> block;
  while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno != EINTR) throw_file_error(path, "read");
    if (count > 0) bytes.append(block.data(), count);
    require_room(bytes.size());
  }
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file || !write_all(file, bytes)) throw_file_error(path, "written");
    return;
  }
  std::error_code unused;  // Whatever fails here fails again below, with the better message.
  fs::path target = fs::absolute(path, unused);
  for (int links = 0; links < 40 && fs::is_symlink(target, unused); ++links) {
    target = target.parent_path() / fs::read_symlink(target, unused);
  }
  make_folders_for(target, path);
  const fs::path draft = target.parent_path() / fmt::format(".opvet-{}-{:x}.tmp", ::getpid(), std::random_device()());
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) throw_file_error(path, "written");
  if (exists) {
    std::ignore = ::fchown(file.get(), old.st_uid, old.st_gid);  // Only root may give a file away.
    ::fchmod(file.get(), old.st_mode);
  }
  if (!write_all(file, bytes) || ::fsync(file.get()) != 0 || ::rename(draft.c_str(), target.c_str()) != 0) {
    const int reason = errno;
    ::unlink(draft.c_str());
    errno = reason;
    throw_file_error(path, "written");
  }
  const Descriptor folder(::open(target.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder) ::fsync(folder.get());
}

}  // namespace opvet
