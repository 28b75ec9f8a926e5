#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

namespace opvet {

/// Hands out the numbers below a count, each once, to any number of threads.
class TaskQueue {
 public:
  explicit TaskQueue(std::int64_t count) : count_(count) {}

  std::optional<std::int64_t> take() {
    const std::int64_t task = next_.fetch_add(1, std::memory_order_relaxed);
    return task < count_ ? std::optional(task) : std::nullopt;
  }

  /// Drops the tasks that nobody has taken.
  void cancel() { next_.store(count_, std::memory_order_relaxed); }

 private:
  std::int64_t count_;
  std::atomic<std::int64_t> next_ = 0;
};

/// How many threads pay off for one pass over this many bytes. A positive `wanted` overrides the choice.
[[nodiscard]] int threads_for(double bytes, int wanted);

/// Runs `work(thread)` on up to `threads` threads, the caller's as number 0, and waits for them. An exception cancels
/// the queue and is thrown again here. The threads last for this call only, so a forked child can call it too.
void run_threads(int threads, TaskQueue& queue, const std::function<void(int)>& work);

}  // namespace opvet
