#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <charconv>

namespace opvet {
namespace {

/// Calls `emit(code point, its bytes)` for each character.
template <class Emit>
void for_each_character(std::string_view text, Emit emit) {
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code = 0;
    if (rapidjson::UTF8<>::Decode(stream, &code)) {
      emit(code, text.substr(0, stream.Tell()));
      text.remove_prefix(stream.Tell());
    } else {
      emit(0xFFFDU, "\xEF\xBF\xBD");
      text.remove_prefix(1);
    }
  }
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n\v\f";
  const std::size_t first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blank) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::optional<double> parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> leading_integer(std::string_view text) {
  return parse_whole<std::uint64_t>(text.substr(0, text.find_first_not_of("0123456789")));
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string lower(std::string_view text) {
  std::string out(text);
  for (char& letter : out) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return out;
}

std::string valid_utf8(std::string_view text) {
  std::string out;
  for_each_character(text, [&](unsigned /*code*/, std::string_view bytes) { out += bytes; });
  return out;
}

std::string printable(std::string_view text) {
  std::string out;
  for_each_character(text, [&](unsigned code, std::string_view bytes) {
    if (code == '\n') {
      out += "\\n";
    } else if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      out += fmt::format("\\x{:02x}", code);
    } else {
      out += bytes;
    }
  });
  return out;
}

std::string shell_quote(std::string_view word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string_view::npos) return std::string(word);
  return fmt::format("'{}'", fmt::join(split(word, '\''), "'\\''"));
}

std::string shell_join(std::span<const std::string> words) {
  std::string out;
  for (const std::string& word : words) out += (out.empty() ? "" : " ") + shell_quote(word);
  return out;
}

std::string pattern_of_names(std::span<const std::string> names) {
  std::string choices;
  for (const std::string& name : names) {
    if (!choices.empty()) choices += '|';
    for (const char letter : name) {
      if (std::string_view("\\^$.|?*+()[{").find(letter) != std::string_view::npos) choices += '\\';
      choices += letter;
    }
  }
  return "^(" + choices + ")$";
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace opvet
