#include "commands.hpp"

namespace opvet::cli {

void add_perf_commands(Commands& /*commands*/) {}

}  // namespace opvet::cli
