#include "cuda/timer.hpp"

#include <algorithm>
#include <cmath>

namespace opvet::gpu {
namespace {

/// Keeps the device busy while the host launches, so that the first event does not start the clock on an idle device.
constexpr double head_start = 200e-6;

/// Less work than this cannot be told from the cost of asking.
constexpr double least_visible = 20e-6;

}  // namespace

Timer::Timer(CudaStream stream)
    : cuda_(backend()),
      stream_(stream),
      filler_bytes_(2 * cuda_.cache_bytes()),
      filler_(cuda_.allocate(filler_bytes_)) {}

double Timer::time(const std::function<void()>& queue_work) const {
  cuda_.wait_for_all();
  cuda_.clear(filler_.get(), filler_bytes_, stream_);
  cuda_.delay(head_start, stream_);
  return cuda_.time(stream_, queue_work);
}

bool Timer::escapes(const std::function<void()>& queue_work, const std::function<double()>& clock) const {
  // Each is the least of several tries, since an interrupted host only ever adds time.
  double left_over = HUGE_VAL;
  double idle = HUGE_VAL;
  const auto time_to_drain = [&] {
    const double start = clock();
    cuda_.wait_for_all();
    return clock() - start;
  };
  for (int attempt = 0; attempt < 5 && (attempt == 0 || left_over > idle + least_visible); ++attempt) {
    cuda_.wait_for_all();
    idle = std::min(idle, time_to_drain());
    queue_work();
    cuda_.wait(stream_);
    left_over = std::min(left_over, time_to_drain());
  }
  return left_over > idle + least_visible;
}

}  // namespace opvet::gpu
