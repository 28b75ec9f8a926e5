#pragma once

#include <chrono>
#include <string_view>

namespace opvet {

/// One line on standard error that says how far a long job has come. It appears only on a terminal and only after a
/// second, and is erased when the job ends. Not thread-safe.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Cheap enough to call at every step: the line is redrawn at most ten times a second.
  void show(std::string_view text);

 private:
  std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  bool drawn_ = false;
};

}  // namespace opvet
