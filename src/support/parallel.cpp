#include "support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace opvet {

int threads_for(double bytes, int wanted) {
  constexpr double bytes_a_thread = 2 << 20;
  constexpr int enough_to_saturate_memory = 16;
  if (wanted > 0) return wanted;
  if (bytes < 2 * bytes_a_thread) return 1;
  cpu_set_t allowed;
  const int cores =
      sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : enough_to_saturate_memory;
  return static_cast<int>(std::min<double>(std::min(cores, enough_to_saturate_memory), bytes / bytes_a_thread));
}

void run_threads(int threads, TaskQueue& queue, const std::function<void(int)>& work) {
  if (threads == 1) return work(0);
  std::vector<std::exception_ptr> errors(threads);
  const auto guarded = [&](int thread) {
    try {
      work(thread);
    } catch (...) {
      errors[thread] = std::current_exception();
      queue.cancel();
    }
  };
  {
    std::vector<std::jthread> others;
    for (int thread = 1; thread < threads; ++thread) {
      try {
        others.emplace_back(guarded, thread);
      } catch (const std::system_error&) {
        break;  // At the limit on threads, those that did start share the work.
      }
    }
    guarded(0);
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace opvet
