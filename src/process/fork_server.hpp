#pragma once

#include <future>

#include "process/run.hpp"
#include "support/file.hpp"
#include "support/temporary_folder.hpp"

namespace opvet::process {

/// A pytest that has collected its tests and forks once for each request: the other side of opvet_forks.py.
class ForkServer {
 public:
  /// `start` makes the command, given the folder through which the two talk.
  explicit ForkServer(const std::function<Command(const TemporaryFolder&)>& start);
  ~ForkServer();

  [[nodiscard]] const TemporaryFolder& folder() const { return folder_; }

  /// Waits for the end of collection. Returns nothing once it serves, and otherwise how it ended.
  [[nodiscard]] std::optional<Result> await_start(std::optional<double> timeout);

  /// Runs the plan that is in the folder, and says how that fork ended. A time-out ends the server.
  [[nodiscard]] Result fork(std::optional<double> timeout);

  [[nodiscard]] bool alive() const { return result_.valid(); }

  /// Asks it to end, without waiting.
  void dismiss() { requests_ = Descriptor(); }

 private:
  /// The next reply, or nothing when the server ended or the time ran out.
  std::optional<std::string> reply(std::optional<double> timeout);
  Result end();

  TemporaryFolder folder_;
  Descriptor requests_;
  Descriptor replies_;
  Descriptor ended_;
  std::stop_source stop_;
  std::future<Result> result_;
};

}  // namespace opvet::process
