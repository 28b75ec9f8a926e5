#pragma once

#include <cfenv>
#include <string>

namespace opvet::vetting {

/// Notes this thread's floating-point control state, and puts it back when it is destroyed.
class FloatMode {
 public:
  FloatMode() { std::fegetenv(&saved_); }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;
  ~FloatMode() { std::fesetenv(&saved_); }

  /// What differs now, in words; empty when nothing does.
  [[nodiscard]] std::string changes() const;

 private:
  std::fenv_t saved_{};
};

}  // namespace opvet::vetting
