#include "commands.hpp"

namespace opvet::cli {

void add_env_command(Commands& /*commands*/) {}

}  // namespace opvet::cli
