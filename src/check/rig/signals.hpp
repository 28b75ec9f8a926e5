#pragma once

// The process-wide signal handler, and the two things that it does for a check.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace opvet::vetting {

/// While one lives, opvet sees fatal signals first, and hands on all that are not its own.
class SignalScope {
 public:
  SignalScope();
  SignalScope(const SignalScope&) = delete;
  SignalScope& operator=(const SignalScope&) = delete;
  ~SignalScope();

  /// Gets ahead again of a handler that a library has installed in the meantime.
  static void reassert();
};

/// While one lives, a touch of a protected page in its range, from any thread, is noted and the page is opened, so
/// that the kernel runs on.
class GuardWatch {
 public:
  struct Touch {
    std::uintptr_t address;
    std::string_view verb;  ///< "read", "wrote", or "touched" where the processor does not tell.
  };

  GuardWatch(const std::byte* begin, std::size_t size);
  GuardWatch(const GuardWatch&) = delete;
  GuardWatch& operator=(const GuardWatch&) = delete;
  ~GuardWatch();

  /// The first touch since the last call.
  [[nodiscard]] std::optional<Touch> take() const;

 private:
  std::size_t entry_;
};

/// While one lives, a signal that ends the process first prints its text.
class LastWords {
 public:
  explicit LastWords(std::string_view text);
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();

 private:
  std::size_t entry_;
};

/// Writes to standard error, or to where `set_alarm_descriptor` says. Safe in a signal handler.
void sound_alarm(std::string_view text);

/// For test runners that capture standard error, and lose it in a crash.
void set_alarm_descriptor(int descriptor);

}  // namespace opvet::vetting
