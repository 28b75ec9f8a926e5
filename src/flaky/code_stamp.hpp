#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace opvet::flaky {

/// Changes when a program that the command names does, or source code or a program under `folder`.
[[nodiscard]] std::string code_stamp(const std::vector<std::string>& command, const std::filesystem::path& folder);

}  // namespace opvet::flaky
