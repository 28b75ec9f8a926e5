#pragma once

#include <filesystem>
#include "support/environment.hpp"

namespace opvet {

/// Where opvet keeps what it can make again. It need not exist yet.
[[nodiscard]] inline std::filesystem::path cache_folder() {
  return absolute(std::filesystem::path(environment("XDG_CACHE_HOME", environment("HOME", ".") + "/.cache")) / "opvet");
}

}  // namespace opvet
