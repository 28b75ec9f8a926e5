#pragma once

#include <array>
#include <csignal>
#include <stdexcept>

namespace opvet::process {

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// While one lives, Ctrl-C, SIGTERM and SIGHUP do not end this process. Instead every `run`, in any thread, now and
/// later, kills its command and throws Interrupted, so that the caller can save and report what it has.
/// A second signal of the same kind ends the process as usual. Make one at a time.
class CatchInterrupts {
 public:
  CatchInterrupts();
  CatchInterrupts(const CatchInterrupts&) = delete;
  CatchInterrupts& operator=(const CatchInterrupts&) = delete;
  ~CatchInterrupts();

 private:
  std::array<struct sigaction, 3> previous_{};
};

/// Whether the living CatchInterrupts has caught a signal.
[[nodiscard]] bool interrupted();

/// A descriptor that is readable exactly when `interrupted()` is true.
[[nodiscard]] int interrupt_descriptor();

}  // namespace opvet::process
