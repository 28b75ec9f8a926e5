#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

namespace opvet {

/// The value of an environment variable, or `otherwise` if it is unset or empty.
[[nodiscard]] inline std::string environment(std::string_view name, std::string_view otherwise = "") {
  const char* const value = std::getenv(std::string(name).c_str());
  return std::string(value != nullptr && *value != '\0' ? value : otherwise);
}

}  // namespace opvet
