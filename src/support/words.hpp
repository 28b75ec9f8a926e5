#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace opvet {

/// The pieces between runs of blanks. They point into `text`.
[[nodiscard]] inline std::vector<std::string_view> words(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  std::vector<std::string_view> pieces;
  for (std::size_t start = text.find_first_not_of(blank); start != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_of(blank, start), text.size());
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(blank, end);
  }
  return pieces;
}

/// Joined by spaces into lines that fit a terminal beside a note's label.
[[nodiscard]] inline std::string wrapped(const std::vector<std::string_view>& pieces) {
  constexpr std::size_t width = 96;
  std::string text;
  std::size_t line_start = 0;
  for (const std::string_view piece : pieces) {
    const bool full = text.size() - line_start + piece.size() >= width;
    if (!text.empty()) text += full ? '\n' : ' ';
    if (full) line_start = text.size();
    text += piece;
  }
  return text;
}

}  // namespace opvet
