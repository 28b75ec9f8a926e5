#include "commands.hpp"

namespace opvet::cli {

void add_compare_command(Commands& /*commands*/) {}

}  // namespace opvet::cli
