#include <csignal>
#include <new>
#include <pugixml.hpp>

#include "commands.hpp"

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails, and is reported like one to a full disk.
  // Without memory, pugixml's own allocator lets it leave elements out, or call a sound file invalid.
  pugi::set_memory_management_functions(::operator new, ::operator delete);
  opvet::cli::Commands commands;
  add_compare_command(commands);
  add_env_command(commands);
  add_flaky_command(commands);
  add_stress_command(commands);
  add_history_commands(commands);
  add_perf_commands(commands);
  return commands.run(argc, argv);
}
