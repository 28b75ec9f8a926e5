#include "commands.hpp"

namespace opvet::cli {

void add_stress_command(Commands& /*commands*/) {}

}  // namespace opvet::cli
