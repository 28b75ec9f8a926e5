#include "support/temporary_folder.hpp"

#include <cstdlib>
#include <fstream>

#include "support/environment.hpp"
#include "support/file.hpp"

namespace opvet {

TemporaryFolder::TemporaryFolder() {
  const std::filesystem::path parent = environment("TMPDIR", "/tmp");
  std::string pattern = std::filesystem::absolute(parent) / "opvet-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw_file_error(parent, "used for scratch data (set TMPDIR)");
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code unused;
  std::filesystem::remove_all(path_, unused);
}

void TemporaryFolder::write(const std::filesystem::path& name, std::string_view bytes) const {
  if (!(std::ofstream(path_ / name, std::ios::binary) << bytes << std::flush))
    throw_file_error(path_ / name, "written");
}

}  // namespace opvet
