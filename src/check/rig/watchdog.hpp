#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "check/rig/signals.hpp"

namespace opvet::vetting {

/// Names the running case when the process crashes in it, or when a call of the kernel does not return.
class Watchdog {
 public:
  /// With a timeout, a call that takes longer aborts the process: nothing else can stop a kernel that spins.
  explicit Watchdog(std::optional<double> timeout_seconds);

  /// `text` holds the rows that describe the case.
  void begin_case(std::string text);

  /// Marks one call of the kernel.
  class Call {
   public:
    explicit Call(Watchdog& watchdog);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    Watchdog& watchdog_;
    LastWords words_;
  };

 private:
  using Clock = std::chrono::steady_clock;

  void watch(const std::stop_token& stop);

  SignalScope signals_;
  std::optional<double> timeout_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::string text_;
  int calls_ = 0;
  Clock::time_point started_;
  bool announced_ = false;
  std::jthread thread_;
};

}  // namespace opvet::vetting
