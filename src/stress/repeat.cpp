#include "stress/repeat.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <future>
#include <mutex>

#include "machine/fingerprint.hpp"
#include "process/interrupt.hpp"
#include "support/environment.hpp"
#include "support/input_error.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"
#include "support/temporary_folder.hpp"

namespace opvet::stress {
namespace {

using namespace std::chrono_literals;
using history::Run;

JunitCase to_case(process::Attempt attempt) {
  using enum JunitCase::Result;
  const auto result = attempt.failed() ? failed : attempt.outcome == process::Outcome::skipped ? skipped : passed;
  return {std::move(attempt.test), result, std::move(attempt.message), attempt.seconds};
}

/// The machine as the test programs saw it, which differs from ours under an emulator or `env`. Removes the file.
std::optional<Machine> take_told_machine(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file) return {};
  std::optional<Machine> told;
  for (std::string line; std::getline(file, line);) {
    try {
      Machine machine = parse_machine(line, path);
      if (told) history::add_missing(machine, *told);
      told = std::move(machine);
    } catch (const InputError&) {
      break;  // The program was killed as it wrote.
    }
  }
  std::filesystem::remove(path);
  return told;
}

/// Makes single runs, from any number of threads, and keeps them until they are taken.
class Runner {
 public:
  Runner(const Job& job, process::Suite& suite)
      : job_(job), suite_(suite), machine_(job.machine_file ? load_machine(*job.machine_file) : this_machine()) {}

  void run(std::int64_t number) {
    const std::filesystem::path told = folder_ / std::to_string(number);
    const std::int64_t start = history::microseconds_now();
    process::SuiteRun result =
        suite_.run({.environment = {{machine_file_variable, told}, {"OPVET_STRESS_RUN", std::to_string(number)}},
                    .timeout = timeout()});
    throw_if_cancelled(result.process);
    Run run{.source = fmt::format("{}{}", job_.source_prefix(), number),
            .commit = job_.commit,
            .time = start / 1000,
            .added = start,
            .command = suite_.name()};
    const bool failed = std::ranges::any_of(result.attempts, &process::Attempt::failed);
    for (process::Attempt& attempt : result.attempts) run.attempts.push_back(to_case(std::move(attempt)));
    run.set_machine(machine_for(take_told_machine(told)));
    const std::scoped_lock lock(mutex_);
    if (!failed) longest_pass_ = std::max(longest_pass_.value_or(0), result.process.wall_seconds);
    done_ += {failed ? 1 : 0, 1};
    finished_.push_back(std::move(run));
  }

  std::vector<Run> take_finished() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(finished_, {});
  }

  stats::Tally done() {
    const std::scoped_lock lock(mutex_);
    return done_;
  }

 private:
  /// Unless the user sets it, far beyond what a busy machine adds to a run that is known to pass.
  double timeout() {
    const std::scoped_lock lock(mutex_);
    return job_.timeout.value_or(longest_pass_ ? std::max(60.0, 20 * *longest_pass_) : 3600);
  }

  /// A scheduler that cancels a job signals all its processes, and may reach the test well before it reaches us. A
  /// shell passes that on as its exit status.
  static void throw_if_cancelled(const process::Result& result) {
    if (result.succeeded()) return;
    const bool terminated = result.code == (result.ending == process::Ending::signalled ? SIGTERM : 128 + SIGTERM);
    const bool in_slurm = !environment("SLURM_JOB_ID").empty();
    const int grace_ms = terminated && in_slurm ? 5000 : terminated || in_slurm ? 100 : 0;
    pollfd interrupt{.fd = process::interrupt_descriptor(), .events = POLLIN};
    ::poll(&interrupt, 1, grace_ms);
    if (process::interrupted()) throw process::Interrupted();
  }

  /// A program that died before it could tell is taken to have run where the last one did.
  Machine machine_for(const std::optional<Machine>& told) {
    const std::scoped_lock lock(mutex_);
    if (told && !job_.machine_file) {
      machine_ = *told;
      machine_.facts.clear();
    }
    Machine machine = machine_;
    if (told) history::add_missing(machine, *told);
    return machine;
  }

  const Job& job_;
  process::Suite& suite_;
  const TemporaryFolder folder_;
  std::mutex mutex_;
  Machine machine_;
  std::optional<double> longest_pass_;
  stats::Tally done_;
  std::vector<Run> finished_;
};

}  // namespace

int parallel_runs(const Job& job) {
  const std::int64_t wanted = job.jobs ? *job.jobs : std::ssize(process::usable_cpus());
  return static_cast<int>(std::max<std::int64_t>(std::min(wanted, job.own_runs()), 1));
}

std::vector<Gap> repeat(const Job& job, process::Suite& suite, history::Store& store) {
  const process::CatchInterrupts catcher;
  Runner runner(job, suite);
  TaskQueue queue(job.own_runs());
  auto working = std::async(std::launch::async, [&] {
    run_threads(parallel_runs(job), queue, [&](int /*thread*/) {
      while (const auto position = queue.take()) runner.run(job.shard.run_at(*position));
    });
  });
  try {
    Progress progress;
    for (bool ended = false; !ended;) {
      ended = working.wait_for(1s) == std::future_status::ready;
      if (const std::vector<Run> runs = runner.take_finished(); !runs.empty()) store.add(runs);
      const stats::Tally done = runner.done();
      progress.show(fmt::format("{} of {} runs done, {} failed", done.trials, job.own_runs(), done.failures));
    }
    working.get();
  } catch (const process::Interrupted&) {
    return {{"interrupted", suite.name(), "was interrupted", job.own_runs() - runner.done().trials}};
  } catch (...) {
    queue.cancel();
    throw;
  }
  return {};
}

}  // namespace opvet::stress
