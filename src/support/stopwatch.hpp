#pragma once

#include <chrono>

namespace opvet {

/// A clock that starts when it is made.
class Stopwatch {
 public:
  /// Seconds since then.
  [[nodiscard]] double operator()() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace opvet
