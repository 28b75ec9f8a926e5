#include <csignal>

#include "commands.hpp"

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails, and is reported like one to a full disk.
  opvet::cli::Commands commands;
  add_compare_command(commands);
  add_env_command(commands);
  add_flaky_command(commands);
  add_stress_command(commands);
  add_history_commands(commands);
  add_perf_commands(commands);
  return commands.run(argc, argv);
}
