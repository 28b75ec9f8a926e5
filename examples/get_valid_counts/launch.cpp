#include "launch.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

namespace detection {

void launch(std::int64_t count, const std::function<void(std::int64_t)>& block) {
  static std::atomic<unsigned> launches = 0;
  std::vector<std::int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(++launches));

  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    for (std::int64_t i = next++; i < count; i = next++) block(order[i]);
  };
  std::vector<std::jthread> helpers;
  while (std::ssize(helpers) < std::min<std::int64_t>(count / 8, 3)) helpers.emplace_back(work);
  work();
}

}  // namespace detection
