#include "formats/tensors/bytes.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>
#include "formats/tensors/mapping.hpp"
#include "support/environment.hpp"

namespace opvet {
namespace {

namespace fs = std::filesystem;

Bytes map(const Descriptor& file, std::size_t size, const fs::path& path) {
  const std::shared_ptr<const char> start = map_bytes(file, size, path);
  return {{start.get(), size}, start};
}

fs::path spool_folder() { return environment("TMPDIR", "/var/tmp"); }

[[noreturn]] void throw_spool_error() { throw_file_error(spool_folder(), "used for scratch data (set TMPDIR)"); }

Descriptor unnamed_file() {
  std::string pattern = spool_folder() / "opvet-XXXXXX";
  Descriptor file(::mkostemp(pattern.data(), O_CLOEXEC));
  if (!file) throw_spool_error();
  ::unlink(pattern.c_str());
  return file;
}

}  // namespace

Bytes map_file(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) throw_file_error(path, "read");
  if (S_ISREG(status.st_mode) && status.st_size > 0) return map(file, status.st_size, path);
  if (!S_ISFIFO(status.st_mode)) return {};  // A device such as /dev/zero would never end.
  Spool spool;
  std::array<char, 65536> block;
  while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno != EINTR) throw_file_error(path, "read");
    if (count > 0) spool.append({block.data(), static_cast<std::size_t>(count)});
  }
  return std::move(spool).finish();
}

void Spool::append(std::string_view bytes) {
  if (block_.size() + bytes.size() > block_size) flush();
  block_ += bytes;
}

void Spool::flush() {
  if (!file_) file_ = unnamed_file();
  if (!write_all(file_, block_)) throw_spool_error();
  flushed_ += block_.size();
  block_.clear();
}

Bytes Spool::finish() && {
  if (!file_) {
    const auto owner = std::make_shared<const std::string>(std::move(block_));
    return {*owner, owner};
  }
  flush();
  return map(file_, flushed_, spool_folder());
}

}  // namespace opvet
