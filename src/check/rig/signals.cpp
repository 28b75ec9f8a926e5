#include "check/rig/signals.hpp"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <stdexcept>

namespace opvet::vetting {
namespace {

// The handler may run at any moment on any thread, so all that it reads has static storage and is claimed, not freed.

struct Guard {
  std::atomic<bool> claimed;
  std::atomic<std::uintptr_t> begin;
  std::atomic<std::uintptr_t> end;
  std::atomic<std::uintptr_t> touched;
  std::atomic<const char*> verb;
};

struct Words {
  std::atomic<bool> claimed;
  std::atomic<std::size_t> length;
  std::array<char, 4000> text;
};

struct Fatal {
  int number;
  std::string_view headline;
  struct sigaction previous{};
  std::atomic<bool> handing_on = false;
};

std::array<Guard, 8192> guards;
std::array<Words, 128> last_words;
std::array<Fatal, 6> fatal_signals = {{{SIGSEGV, "\nopvet: crashed with SIGSEGV"},
                                       {SIGBUS, "\nopvet: crashed with SIGBUS"},
                                       {SIGILL, "\nopvet: crashed with SIGILL"},
                                       {SIGFPE, "\nopvet: crashed with SIGFPE"},
                                       {SIGABRT, "\nopvet: aborted"},
                                       {SIGTERM, "\nopvet: terminated"}}};
std::atomic<int> alarm_descriptor = STDERR_FILENO;
const auto page_size = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));

std::mutex scope_mutex;
int scopes = 0;

std::size_t claim(auto& table) {
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (!table[i].claimed.load(std::memory_order_relaxed) && !table[i].claimed.exchange(true)) return i;
  }
  throw std::length_error("too many checks are running at once");
}

const char* verb_of([[maybe_unused]] const void* context) {
#ifdef __x86_64__
  return (static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & 2) != 0 ? "wrote" : "read";
#else
  return "touched";
#endif
}

bool open_guard_page(std::uintptr_t address, const void* context) {
  const auto guard =
      std::ranges::find_if(guards, [&](const Guard& g) { return address < g.end && address >= g.begin; });
  if (guard == guards.end()) return false;
  if (std::uintptr_t none = 0; guard->touched.compare_exchange_strong(none, address)) guard->verb = verb_of(context);
  return ::mprotect(reinterpret_cast<void*>(address / page_size * page_size), page_size, PROT_READ | PROT_WRITE) == 0;
}

void hand_on(Fatal& fatal, siginfo_t* info, void* context) {
  const struct sigaction& previous = fatal.previous;
  // Two handlers that each hand on to the other would never end.
  if (previous.sa_handler == SIG_DFL || fatal.handing_on.exchange(true)) {
    std::signal(fatal.number, SIG_DFL);
    std::raise(fatal.number);
    return;
  }
  if ((previous.sa_flags & SA_SIGINFO) != 0) {
    previous.sa_sigaction(fatal.number, info, context);
  } else if (previous.sa_handler != SIG_IGN) {
    previous.sa_handler(fatal.number);
  }
  fatal.handing_on = false;
}

/// On x86-64, an aligned vector move that gets an unaligned address is a general protection fault, not a page fault.
std::string_view likely_cause(int number, const siginfo_t& info) {
  const bool misaligned =
      (number == SIGSEGV && info.si_code == SI_KERNEL) || (number == SIGBUS && info.si_code == BUS_ADRALN);
  return misaligned ? "  likely  an aligned load or store, such as _mm256_load_ps, on an unaligned address; else a "
                      "wild pointer.\n"
                      "          Use the unaligned form, or assume \"aligned:BYTES\"\n"
                    : "";
}

void on_signal(int number, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const bool protection = number == SIGSEGV && info->si_code == SEGV_ACCERR;
  if (!protection || !open_guard_page(reinterpret_cast<std::uintptr_t>(info->si_addr), context)) {
    Fatal& fatal = *std::ranges::find(fatal_signals, number, &Fatal::number);
    for (Words& words : last_words) {
      if (const std::size_t length = words.length.exchange(0)) {
        sound_alarm(fatal.headline);
        sound_alarm({words.text.data(), length});
        sound_alarm(likely_cause(number, *info));
      }
    }
    hand_on(fatal, info, context);
  }
  errno = saved_errno;
}

bool is_ours(int number) {
  struct sigaction current{};
  ::sigaction(number, nullptr, &current);
  return current.sa_sigaction == on_signal;
}

void install(Fatal& fatal) {
  if (is_ours(fatal.number)) return;
  struct sigaction ours{};
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
  ::sigaction(fatal.number, &ours, &fatal.previous);
}

/// A stack overflow leaves the handler no room on the thread's own stack.
void provide_signal_stack() {
  struct Stack {
    Stack() {
      stack_t current{};
      if (::sigaltstack(nullptr, &current) != 0 || (current.ss_flags & SS_DISABLE) == 0) return;
      memory.resize(1 << 17);
      const stack_t ours = {.ss_sp = memory.data(), .ss_size = memory.size()};
      ::sigaltstack(&ours, nullptr);
    }
    ~Stack() {
      const stack_t none = {.ss_flags = SS_DISABLE};
      if (!memory.empty()) ::sigaltstack(&none, nullptr);
    }
    std::string memory;
  };
  thread_local const Stack stack;
}

}  // namespace

SignalScope::SignalScope() {
  provide_signal_stack();
  const std::scoped_lock lock(scope_mutex);
  ++scopes;
  for (Fatal& fatal : fatal_signals) install(fatal);
}

SignalScope::~SignalScope() {
  const std::scoped_lock lock(scope_mutex);
  if (--scopes > 0) return;
  for (Fatal& fatal : fatal_signals) {
    if (is_ours(fatal.number)) ::sigaction(fatal.number, &fatal.previous, nullptr);
  }
}

void SignalScope::reassert() {
  const std::scoped_lock lock(scope_mutex);
  install(fatal_signals.front());
}

GuardWatch::GuardWatch(const std::byte* begin, std::size_t size) : entry_(claim(guards)) {
  Guard& guard = guards[entry_];
  guard.touched = 0;
  guard.verb = "touched";
  guard.begin = reinterpret_cast<std::uintptr_t>(begin);
  guard.end = guard.begin + size;
}

GuardWatch::~GuardWatch() {
  guards[entry_].end = 0;
  guards[entry_].claimed = false;
}

std::optional<GuardWatch::Touch> GuardWatch::take() const {
  const std::uintptr_t address = guards[entry_].touched.exchange(0);
  return address == 0 ? std::nullopt : std::optional(Touch{address, guards[entry_].verb.load()});
}

LastWords::LastWords(std::string_view text) : entry_(claim(last_words)) {
  Words& words = last_words[entry_];
  words.length = text.copy(words.text.data(), words.text.size());
}

LastWords::~LastWords() {
  last_words[entry_].length = 0;
  last_words[entry_].claimed = false;
}

void sound_alarm(std::string_view text) {
  [[maybe_unused]] const ssize_t written = ::write(alarm_descriptor, text.data(), text.size());
}

void set_alarm_descriptor(int descriptor) { alarm_descriptor = descriptor; }

}  // namespace opvet::vetting
