#pragma once

#include <cstdlib>
#include <filesystem>

namespace opvet {

/// Where opvet keeps what it can make again. It need not exist yet.
[[nodiscard]] inline std::filesystem::path cache_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  const std::filesystem::path cache = variable("XDG_CACHE_HOME");
  return absolute((cache.empty() ? variable("HOME") / ".cache" : cache) / "opvet");
}

}  // namespace opvet
