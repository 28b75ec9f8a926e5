#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace opvet::process {

/// The executable file that a word of a command names, directly or through PATH.
[[nodiscard]] std::optional<std::filesystem::path> find_program(const std::string& word);

/// Whether the file is compiled code that holds this text, such as the name of a symbol.
[[nodiscard]] bool binary_mentions(const std::filesystem::path& path, std::string_view text);

}  // namespace opvet::process
