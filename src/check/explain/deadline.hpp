#pragma once

#include <chrono>

namespace opvet::vetting {

/// Bounds the time spent on explaining a verdict that is already known.
class Deadline {
 public:
  explicit Deadline(std::chrono::seconds allowed) : end_(std::chrono::steady_clock::now() + allowed) {}

  [[nodiscard]] bool has_passed() const { return std::chrono::steady_clock::now() > end_; }

 private:
  std::chrono::steady_clock::time_point end_;
};

}  // namespace opvet::vetting
