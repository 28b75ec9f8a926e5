#include "process/interrupt.hpp"

#include <poll.h>
#include <sys/eventfd.h>

namespace opvet::process {
namespace {

constexpr std::array signals = {SIGINT, SIGTERM, SIGHUP};

void note_signal(int /*signal*/) { ::eventfd_write(interrupt_descriptor(), 1); }

}  // namespace

int interrupt_descriptor() {
  static const int descriptor = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  return descriptor;
}

bool interrupted() {
  pollfd event{.fd = interrupt_descriptor(), .events = POLLIN};
  return ::poll(&event, 1, 0) > 0;
}

CatchInterrupts::CatchInterrupts() {
  static_cast<void>(interrupt_descriptor());  // The handler must not be the one that makes it.
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    ::sigaction(signals[i], nullptr, &previous_[i]);
    const bool under_nohup = signals[i] == SIGHUP && previous_[i].sa_handler == SIG_IGN;
    if (!under_nohup) ::sigaction(signals[i], &action, nullptr);
  }
}

CatchInterrupts::~CatchInterrupts() {
  for (std::size_t i = 0; i < signals.size(); ++i) ::sigaction(signals[i], &previous_[i], nullptr);
  eventfd_t count = 0;
  ::eventfd_read(interrupt_descriptor(), &count);
}

}  // namespace opvet::process
