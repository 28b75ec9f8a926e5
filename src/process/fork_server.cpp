#include "process/fork_server.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include "support/stopwatch.hpp"

namespace opvet::process {
namespace {

/// Open at both ends, so that neither opening nor writing depends on the other process.
Descriptor make_pipe(const std::filesystem::path& path) {
  Descriptor pipe(::mkfifo(path.c_str(), 0600) == 0 ? ::open(path.c_str(), O_RDWR | O_CLOEXEC) : -1);
  if (!pipe) throw_file_error(path, "made");
  return pipe;
}

}  // namespace

ForkServer::ForkServer(const std::function<Command(const TemporaryFolder&)>& start)
    : requests_(make_pipe(folder_ / "requests")),
      replies_(make_pipe(folder_ / "replies")),
      ended_(::eventfd(0, EFD_CLOEXEC)) {
  Command command = start(folder_);
  command.timeout.reset();
  command.stop = stop_.get_token();
  result_ = std::async(std::launch::async, [command, ended = ended_.get()] {
    try {
      Result result = run(command);
      ::eventfd_write(ended, 1);
      return result;
    } catch (...) {
      ::eventfd_write(ended, 1);
      throw;
    }
  });
}

ForkServer::~ForkServer() {
  dismiss();
  if (alive()) result_.wait_for(std::chrono::seconds(2));  // Its plugins may have files to remove.
  stop_.request_stop();
}

std::optional<Result> ForkServer::await_start(std::optional<double> timeout) {
  if (reply(timeout)) return {};
  return end();
}

Result ForkServer::fork(std::optional<double> timeout) {
  const Stopwatch elapsed;
  const std::optional<std::string> status = ::write(requests_.get(), "\n", 1) == 1 ? reply(timeout) : std::nullopt;
  Result result = status ? Result{} : end();
  if (status) {
    const int code = std::stoi(*status);  // Negative for a signal.
    result = {.ending = code < 0 ? Ending::signalled : Ending::exited, .code = std::abs(code)};
  }
  result.output.clear();  // It belongs to all the forks.
  result.wall_seconds = elapsed();
  return result;
}

std::optional<std::string> ForkServer::reply(std::optional<double> timeout) {
  std::array<pollfd, 2> events = {{{.fd = replies_.get(), .events = POLLIN}, {.fd = ended_.get(), .events = POLLIN}}};
  const int milliseconds = timeout ? static_cast<int>(std::ceil(std::clamp(*timeout, 0.0, 2e6) * 1000)) : -1;
  TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), milliseconds));
  std::array<char, 64> line{};
  if (events[0].revents == 0 || ::read(replies_.get(), line.data(), line.size() - 1) <= 0) return {};
  return line.data();
}

Result ForkServer::end() {
  stop_.request_stop();
  Result result = result_.get();
  if (result.ending == Ending::stopped) result.ending = Ending::timed_out;
  return result;
}

}  // namespace opvet::process
