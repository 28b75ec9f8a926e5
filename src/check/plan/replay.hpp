#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "check/plan/case.hpp"

namespace opvet::vetting {

/// The value of OPVET_CASE that runs this case alone: the whole case, in hexadecimal.
[[nodiscard]] std::string encode_case(const Problem& problem, const Case& of);

/// Absent when the token belongs to another check. Throws Misuse when it is no token at all.
[[nodiscard]] std::optional<Case> decode_case(const Problem& problem, std::string_view token);

/// A shell command that runs this case alone.
[[nodiscard]] std::string replay_line(const Problem& problem, const Case& of);

/// Tells how to run the current test again. Empty, as at first, stands for this process's own command line.
void set_replay_command(std::string command);

}  // namespace opvet::vetting
