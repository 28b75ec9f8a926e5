#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opvet {

[[nodiscard]] std::string_view trim(std::string_view text);

/// The pieces between separators, empty ones included. They point into `text`.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);

/// The whole of `text`, blanks aside, as a number. "nan" and "inf" are numbers here.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

/// The whole of `text` as an integer, if it is one that T holds.
template <std::integral T>
[[nodiscard]] std::optional<T> parse_whole(std::string_view text) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// The number that `text` starts with.
[[nodiscard]] std::optional<std::uint64_t> leading_integer(std::string_view text);

[[nodiscard]] std::string_view without_byte_order_mark(std::string_view text);

/// With ASCII letters in lower case.
[[nodiscard]] std::string lower(std::string_view text);

/// With U+FFFD for each byte that is no part of a UTF-8 character.
[[nodiscard]] std::string valid_utf8(std::string_view text);

/// Valid UTF-8 with control characters spelled out, so that a name can neither break a line nor steer a terminal.
[[nodiscard]] std::string printable(std::string_view text);

/// One word for a POSIX shell, quoted only where it must be.
[[nodiscard]] std::string shell_quote(std::string_view word);
[[nodiscard]] std::string shell_join(std::span<const std::string> words);

/// A regular expression that matches these names and no other, in the dialects of CMake, POSIX and ECMAScript.
[[nodiscard]] std::string pattern_of_names(std::span<const std::string> names);

/// "1 case", "2 cases".
[[nodiscard]] std::string count_of(std::int64_t count, std::string_view noun);

}  // namespace opvet
