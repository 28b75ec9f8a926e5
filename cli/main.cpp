#include "commands.hpp"

int main(int argc, char** argv) {
  opvet::cli::Commands commands;
  add_compare_command(commands);
  add_env_command(commands);
  add_flaky_command(commands);
  add_stress_command(commands);
  add_history_commands(commands);
  add_perf_commands(commands);
  return commands.run(argc, argv);
}
