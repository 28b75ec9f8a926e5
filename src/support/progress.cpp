#include "support/progress.hpp"

#include <unistd.h>

#include <cstdio>

#include "support/text.hpp"

namespace opvet {

Progress::~Progress() {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
}

void Progress::show(std::string_view text) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) return;
  next_ = now + std::chrono::milliseconds(100);
  if (::isatty(STDERR_FILENO) == 0) return;
  // Wrapping is off while the line is written: a wrapped line could not be redrawn.
  std::fprintf(stderr, "\r\x1b[K\x1b[?7l%s\x1b[?7h", printable(text).c_str());
  drawn_ = true;
}

}  // namespace opvet
