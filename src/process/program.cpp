#include "process/program.hpp"

#include <unistd.h>

#include <cstring>
#include <fstream>

#include "support/text.hpp"

namespace opvet::process {

std::optional<std::filesystem::path> find_program(const std::string& word) {
  const char* folders = std::getenv("PATH");
  const bool is_path = word.find('/') != word.npos || folders == nullptr;
  for (const std::filesystem::path folder : split(is_path ? "" : folders, ':')) {
    std::filesystem::path path = folder / word;
    std::error_code unused;
    if (is_regular_file(path, unused) && ::access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

bool binary_mentions(const std::filesystem::path& path, std::string_view text) {
  std::ifstream file(path, std::ios::binary);
  std::string block(1 << 18, '\0');
  if (!file.read(block.data(), 4) || !block.starts_with("\177ELF")) return false;
  while (true) {
    file.read(block.data(), block.size());
    if (::memmem(block.data(), file.gcount(), text.data(), text.size()) != nullptr) return true;
    if (!file) return false;
    file.seekg(-std::ssize(text), std::ios::cur);
  }
}

}  // namespace opvet::process
