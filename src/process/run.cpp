#include "process/run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstring>
#include <system_error>

#include "process/interrupt.hpp"
#include "process/keeper.hpp"
#include "support/file.hpp"
#include "support/input_error.hpp"

namespace opvet::process {
namespace {

using Clock = std::chrono::steady_clock;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "a child process cannot be made");
}

/// One output stream of the command.
class Capture {
 public:
  Capture(std::size_t limit, std::function<void(std::string_view)> watcher)
      : limit_(limit), watcher_(std::move(watcher)) {
    std::array<int, 2> ends{};
    require(::pipe2(ends.data(), O_CLOEXEC) == 0);
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
    ::fcntl(reader.get(), F_SETFL, O_NONBLOCK);
  }

  /// Takes one block, if there is one.
  bool read() {
    std::array<char, 65536> block;
    const ssize_t count = ::read(reader.get(), block.data(), block.size());
    if (count <= 0) return false;
    if (watcher_) watcher_({block.data(), static_cast<std::size_t>(count)});
    text_.append(block.data(), count);
    if (text_.size() / 2 > limit_) cut_middle();
    return true;
  }

  std::string finish() {
    while (read()) {
    }
    if (text_.size() > limit_) cut_middle();
    return std::move(text_);
  }

  Descriptor reader;
  Descriptor writer;  ///< Stays open here, so that the reader never polls as ended.
  bool truncated = false;

 private:
  void cut_middle() {
    text_.erase(limit_ / 2, text_.size() - limit_);
    truncated = true;
  }

  std::size_t limit_;
  std::function<void(std::string_view)> watcher_;
  std::string text_;
};

std::vector<std::string> changed_environment(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// The caller's side of a keeper. Destroying it kills the command, and waits until that is done.
class Keeper {
 public:
  Keeper(const Command& command, int output, int errors) {
    const std::vector<std::string> entries = changed_environment(command.environment);
    std::vector<char*> environment = pointers_to(entries);
    std::vector<char*> arguments = pointers_to(command.arguments);
    cpu_set_t cpus{};
    for (const int cpu : command.cpus) CPU_SET(cpu, &cpus);
    std::array<int, 2> ends{};
    require(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0);
    control_ = Descriptor(ends[0]);
    const Descriptor other_end(ends[1]);
    start({.arguments = arguments.data(),
           .environment = environment.data(),
           .folder = command.folder.empty() ? nullptr : command.folder.c_str(),
           .cpus = command.cpus.empty() ? nullptr : &cpus,
           .output = output,
           .errors = errors,
           .control = other_end.get()});
  }
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() {
    kill();
    TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
  }

  /// Readable once the command and its descendants are dead.
  [[nodiscard]] int descriptor() const { return control_.get(); }
  void kill() const { ::shutdown(control_.get(), SHUT_WR); }

  [[nodiscard]] Account account() const {
    Account account{.status = SIGKILL};  // This stands if the keeper itself was killed.
    TEMP_FAILURE_RETRY(::recv(control_.get(), &account, sizeof account, 0));
    return account;
  }

 private:
  void start(const Launch& launch) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &previous);
    pid_ = ::fork();
    if (pid_ == 0) become_keeper(launch);
    ::pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    require(pid_ > 0);
  }

  Descriptor control_;
  pid_t pid_ = -1;
};

/// Reads the streams until the command ends. Returns false when its time ran out first.
bool watch(const Keeper& keeper, Capture& output, Capture& errors, std::optional<double> timeout) {
  const Clock::time_point start = Clock::now();
  std::array<pollfd, 4> events = {{{.fd = interrupt_descriptor(), .events = POLLIN},
                                   {.fd = keeper.descriptor(), .events = POLLIN},
                                   {.fd = output.reader.get(), .events = POLLIN},
                                   {.fd = errors.reader.get(), .events = POLLIN}}};
  while (true) {
    const double left = timeout.value_or(INFINITY) - std::chrono::duration<double>(Clock::now() - start).count();
    if (!(left > 0)) return false;
    if (::poll(events.data(), events.size(), static_cast<int>(std::ceil(std::min(left, 3600.0) * 1000))) <= 0) continue;
    if (events[0].revents != 0) throw Interrupted();
    if (events[1].revents != 0) return true;
    if (events[2].revents != 0) output.read();
    if (events[3].revents != 0) errors.read();
  }
}

void require_started(const Account& account, const Command& command) {
  errno = account.error;
  switch (account.failed) {
    case Account::Failed::nothing:
      return;
    case Account::Failed::folder:
      throw_file_error(command.folder, "entered");
    case Account::Failed::cpus:
      throw InputError(command.arguments[0], fmt::format("cannot be run on CPUs {}", fmt::join(command.cpus, ", ")));
    case Account::Failed::program:
      throw_file_error(command.arguments[0], "run");
  }
}

}  // namespace

Result run(const Command& command) {
  if (command.arguments.empty()) throw InputError("command", "is empty");
  if (interrupted()) throw Interrupted();
  Capture output(command.output_limit, command.on_output);
  Capture errors(command.output_limit, nullptr);
  const Keeper keeper(command, output.writer.get(), (command.merge_errors ? output : errors).writer.get());
  const std::stop_callback on_stop(command.stop, [&] { keeper.kill(); });
  const bool in_time = watch(keeper, output, errors, command.timeout);
  if (!in_time) keeper.kill();
  const Account account = keeper.account();
  require_started(account, command);

  Result result{.ending = WIFSIGNALED(account.status) ? Ending::signalled : Ending::exited,
                .code = WIFSIGNALED(account.status) ? WTERMSIG(account.status) : WEXITSTATUS(account.status),
                .wall_seconds = account.wall_seconds,
                .cpu_seconds = account.cpu_seconds,
                .output = output.finish(),
                .errors = errors.finish()};
  if (account.killed) result.ending = in_time ? Ending::stopped : Ending::timed_out;
  result.truncated = output.truncated || errors.truncated;
  return result;
}

std::string describe(const Result& result) {
  if (result.ending == Ending::exited) return fmt::format("exited with status {}", result.code);
  if (result.ending == Ending::timed_out) return fmt::format("timed out after {:.1f} s", result.wall_seconds);
  if (result.ending == Ending::stopped) return "was stopped";
  const char* name = ::sigabbrev_np(result.code);
  return name != nullptr ? fmt::format("was killed by SIG{}", name)
                         : fmt::format("was killed by signal {}", result.code);
}

std::vector<std::string> shell(std::string line) { return {"/bin/sh", "-c", std::move(line)}; }

std::vector<int> usable_cpus() {
  cpu_set_t set{};
  ::sched_getaffinity(0, sizeof set, &set);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace opvet::process
