#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opvet::perf {

/// Spells out the commands that a finding recommends, ready to paste.
struct Advice {
  std::string baseline;
  std::vector<std::string> inputs;  ///< The result files, and the options that say how to read them.

  [[nodiscard]] std::string record() const;
  [[nodiscard]] std::string update() const;
  [[nodiscard]] std::string accept(std::string_view name) const;
  [[nodiscard]] std::string rename(std::string_view from, std::string_view to) const;
  [[nodiscard]] std::string drop(std::string_view name) const;
  [[nodiscard]] std::string skip(std::string_view name) const;
};

}  // namespace opvet::perf
