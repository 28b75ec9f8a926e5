#pragma once

#include <string>

namespace opvet::detail {

/// Ends every replay line with this argument, which picks the running test out of its program. Empty: none.
void set_replay_argument(std::string argument);

}  // namespace opvet::detail
