#include "commands.hpp"

namespace opvet::cli {

void add_flaky_command(Commands& /*commands*/) {}

}  // namespace opvet::cli
