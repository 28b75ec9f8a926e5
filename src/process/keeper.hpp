#pragma once

#include <sched.h>

namespace opvet::process {

/// All that a keeper needs, made before the fork, since a forked copy of a threaded program must not allocate.
struct Launch {
  char** arguments;
  char** environment;
  const char* folder;     ///< Or null.
  const cpu_set_t* cpus;  ///< Or null.
  int output;
  int errors;
  int control;  ///< A socket. The keeper kills the command when the other side shuts it, and writes an Account to it.
};

struct Account {
  enum class Failed { nothing, folder, cpus, program };

  Failed failed = Failed::nothing;
  int error = 0;   ///< errno of what failed.
  int status = 0;  ///< As waitpid gives it.
  bool killed = false;
  double wall_seconds = 0;
  double cpu_seconds = 0;
};

/// Turns this freshly forked process, which must have every signal blocked, into the keeper of one command.
/// The keeper adopts the command's orphans, so that it can kill them all, and outlives a caller that is killed.
[[noreturn]] void become_keeper(const Launch& launch);

}  // namespace opvet::process
