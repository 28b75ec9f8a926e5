#include "support/parallel.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <exception>
#include <list>
#include <vector>

namespace opvet {
namespace {

/// A thread that starts anywhere but on its maker's core. After each of their calls, OpenMP libraries leave workers
/// spinning on the other cores, and the scheduler would then queue a new thread behind its maker.
class Helper {
 public:
  /// At the limit on threads it does nothing, and those that did start share the work.
  explicit Helper(std::function<void()> work) : work_(std::move(work)) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    steered_ = sched_getaffinity(0, sizeof(allowed_), &allowed_) == 0 && CPU_COUNT(&allowed_) > 1;
    if (steered_) {
      cpu_set_t others = allowed_;
      const int own = sched_getcpu();
      CPU_CLR(own, &others);
      pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);
    }
    started_ = pthread_create(&thread_, &attributes, run, this) == 0;
    pthread_attr_destroy(&attributes);
  }
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() {
    if (started_) pthread_join(thread_, nullptr);
  }

 private:
  static void* run(void* helper) {
    const auto& self = *static_cast<const Helper*>(helper);
    // The work, and any process that it starts, may use every core again.
    if (self.steered_) sched_setaffinity(0, sizeof(self.allowed_), &self.allowed_);
    self.work_();
    return nullptr;
  }

  std::function<void()> work_;
  cpu_set_t allowed_{};
  bool steered_;
  pthread_t thread_{};
  bool started_;
};

}  // namespace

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
    std::list<Helper> helpers;
    for (int thread = 1; thread < threads; ++thread) helpers.emplace_back([&guarded, thread] { guarded(thread); });
    guarded(0);
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace opvet
