#pragma once

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

/// Does what the variable MISHAP says.
inline void have_mishap() {
  const char* variable = std::getenv("MISHAP");
  const std::string_view mishap = variable != nullptr ? variable : "";
  if (mishap == "crash") std::raise(SIGSEGV);
  if (mishap == "hang") ::pause();
  if (mishap == "exit") ::_exit(0);
  if (mishap == "at-exit") std::atexit([] { ::_exit(9); });
}
