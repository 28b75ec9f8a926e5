#pragma once

#include <functional>

#include "cuda/backend.hpp"

namespace opvet::gpu {

/// Times the work that a callable queues on one stream of the current device.
class Timer {
 public:
  explicit Timer(CudaStream stream);

  /// Seconds between two events, starting from an idle device and a cache that holds none of the callable's data.
  [[nodiscard]] double time(const std::function<void()>& queue_work) const;

  /// Whether the callable leaves work on another stream that the events do not wait for, and so do not see.
  [[nodiscard]] bool escapes(const std::function<void()>& queue_work, const std::function<double()>& clock) const;

 private:
  Backend& cuda_;
  CudaStream stream_;
  std::size_t filler_bytes_;
  Memory filler_;
};

}  // namespace opvet::gpu
