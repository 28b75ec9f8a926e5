#include "check/rig/watchdog.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

namespace opvet::vetting {
namespace {

constexpr double patience_seconds = 5;

}  // namespace

Watchdog::Watchdog(std::optional<double> timeout_seconds)
    : timeout_(timeout_seconds), thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void Watchdog::begin_case(std::string text) {
  const std::scoped_lock lock(mutex_);
  text_ = std::move(text);
  announced_ = false;
}

void Watchdog::watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, stop, std::chrono::milliseconds(200), [&] { return stop.stop_requested(); })) {
    const double seconds = calls_ > 0 ? std::chrono::duration<double>(Clock::now() - started_).count() : 0;
    if (timeout_ && seconds > *timeout_) {
      sound_alarm(fmt::format("\nopvet: the kernel has not returned within the timeout of {:g} s", *timeout_));
      std::abort();
    }
    if (seconds > patience_seconds && !std::exchange(announced_, true)) {
      sound_alarm(fmt::format("\nopvet: still waiting after {:g} s{}", patience_seconds, text_));
    }
  }
}

Watchdog::Call::Call(Watchdog& watchdog) : watchdog_(watchdog), words_(watchdog.text_) {
  SignalScope::reassert();
  const std::scoped_lock lock(watchdog_.mutex_);
  ++watchdog_.calls_;
  watchdog_.started_ = Clock::now();
}

Watchdog::Call::~Call() {
  const std::scoped_lock lock(watchdog_.mutex_);
  --watchdog_.calls_;
}

}  // namespace opvet::vetting
