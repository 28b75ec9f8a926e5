#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace opvet::vetting {

/// The user described the kernel wrongly. Unlike what a callable raises, this ends the check.
struct Misuse : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

template <class... Arguments>
void require(bool condition, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (!condition) throw Misuse(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace opvet::vetting
