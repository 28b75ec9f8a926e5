#include "commands.hpp"

namespace opvet::cli {

void add_history_commands(Commands& /*commands*/) {}

}  // namespace opvet::cli
