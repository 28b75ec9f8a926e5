#include "process/keeper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include "support/stopwatch.hpp"

namespace opvet::process {
namespace {

constexpr int control = 3;

/// Leaves open only the three standard streams and `control`. The rest would keep other threads' pipes from ending.
void arrange_descriptors(const Launch& launch) {
  std::array kept = {::open("/dev/null", O_RDONLY), launch.output, launch.errors, launch.control};
  for (int& descriptor : kept) descriptor = ::fcntl(descriptor, F_DUPFD, control + 1);
  for (int target = 0; target <= control; ++target) ::dup2(kept[target], target);
  ::closefrom(control + 1);
  ::fcntl(control, F_SETFD, FD_CLOEXEC);
}

/// Starts the command in a process group of its own, with every signal at its default. Returns 0 or an errno.
int spawn(const Launch& launch, pid_t& child) {
  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  environ = launch.environment;  // The program is looked up in the command's PATH.
  return ::posix_spawnp(&child, launch.arguments[0], nullptr, &attributes, launch.arguments, launch.environment);
}

/// Waits until the child has ended, and leaves it unreaped so that its group's number stays its own.
/// Returns false when the caller hung up first.
bool await(pid_t child) {
  sigset_t deaths;
  sigemptyset(&deaths);
  sigaddset(&deaths, SIGCHLD);
  const int signals = ::signalfd(-1, &deaths, 0);
  std::array<pollfd, 2> events = {{{.fd = signals, .events = POLLIN}, {.fd = control, .events = POLLIN}}};
  while (true) {
    siginfo_t ended{};
    ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid == child) return true;
    if (ended.si_pid != 0) {
      ::waitpid(ended.si_pid, nullptr, 0);
      continue;
    }
    ::poll(events.data(), events.size(), -1);
    signalfd_siginfo unused;
    if (events[0].revents == 0 || ::read(signals, &unused, sizeof unused) < 0) return false;
  }
}

/// Kills this process's children, or as many as one read lists. Returns whether there was one that could be killed.
bool kill_children() {
  std::array<char, 4096> list;
  const int file = ::open("/proc/thread-self/children", O_RDONLY);
  const ssize_t size = ::read(file, list.data(), list.size());
  ::close(file);
  bool killed = false;
  for (const char *next = list.data(), *end = next + size; next < end;) {
    pid_t child = 0;
    next = std::from_chars(next, end, child).ptr + 1;
    const bool whole = next <= end && child > 0;  // A space ends each number.
    if (whole && ::kill(child, SIGKILL) == 0) killed = true;
  }
  return killed;
}

/// The orphans of each killed child become this process's children, so this goes on until there is none.
void kill_descendants() {
  pid_t reaped = 0;
  while ((reaped = ::waitpid(-1, nullptr, WNOHANG)) >= 0) {
    if (reaped > 0) continue;
    if (!kill_children()) return;
    ::waitpid(-1, nullptr, 0);
  }
}

double cpu_seconds_of_children() {
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  return usage.ru_utime.tv_sec + usage.ru_stime.tv_sec + 1e-6 * (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

Account keep(const Launch& launch) {
  if (launch.folder != nullptr && ::chdir(launch.folder) != 0) return {Account::Failed::folder, errno};
  if (launch.cpus != nullptr && ::sched_setaffinity(0, sizeof *launch.cpus, launch.cpus) != 0) {
    return {Account::Failed::cpus, errno};
  }
  const Stopwatch elapsed;
  pid_t child = 0;
  if (const int error = spawn(launch, child)) return {Account::Failed::program, error};
  Account account{.killed = !await(child)};
  account.wall_seconds = elapsed();
  ::kill(-child, SIGKILL);
  ::kill(child, SIGKILL);
  ::waitpid(child, &account.status, 0);
  kill_descendants();
  account.cpu_seconds = cpu_seconds_of_children();
  return account;
}

}  // namespace

void become_keeper(const Launch& launch) {
  ::setsid();  // Out of reach of the terminal's signals, and of those sent to the caller's group.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);
  arrange_descriptors(launch);
  const Account account = keep(launch);
  ::_exit(::write(control, &account, sizeof account) == sizeof account ? 0 : 1);
}

}  // namespace opvet::process
