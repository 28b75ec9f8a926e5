#pragma once

#include <filesystem>
#include <system_error>

#include "support/input_error.hpp"

namespace opvet {

/// Makes the missing folders above `file`, which is absolute. Throws an InputError about `subject`, since opening the
/// file afterwards would only say that there is no such file.
inline void make_folders_for(const std::filesystem::path& file, const std::filesystem::path& subject) {
  std::error_code error;
  std::filesystem::create_directories(file.parent_path(), error);
  if (error) throw InputError(subject.string(), "cannot be written, as its folder cannot be made: " + error.message());
}

}  // namespace opvet
