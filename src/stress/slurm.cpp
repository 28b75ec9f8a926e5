#include "stress/slurm.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>

#include "process/adapter.hpp"
#include "process/interrupt.hpp"
#include "process/run.hpp"
#include "support/file.hpp"
#include "support/input_error.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"
#include "support/words.hpp"

namespace opvet::stress {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto controller_patience = 10min;
constexpr auto cancel_patience = 60s;

std::string task_script(const Job& job, const Cluster& cluster) {
  std::vector<std::string> options = {fmt::format("--runs={}", job.runs),
                                      fmt::format("--jobs={}", job.jobs.value_or(1)), "--batch=" + job.batch,
                                      "--commit", job.commit};
  if (job.timeout) options.push_back(fmt::format("--timeout={}", *job.timeout));
  if (job.machine_file) options.push_back("--machine=" + *job.machine_file);
  const std::string files = shell_quote(cluster.folder.string()) + "/$SLURM_ARRAY_TASK_ID";
  return fmt::format(
      "#!/bin/sh\nexec >{0}.log 2>&1\ncd {1} || exit\n"
      "exec {2} stress {3} --shard $(({4} + {5} * (SLURM_ARRAY_TASK_ID - 1)))/{6} --db {0}.db -- {7}\n",
      files, shell_quote(fs::current_path().string()), shell_quote(cluster.program.string()), shell_join(options),
      job.shard.index, job.shard.count, job.shard.count * cluster.tasks, shell_join(job.command));
}

/// Returns the job's id.
std::string submit(const Job& job, const Cluster& cluster) {
  const fs::path script = cluster.folder / "task.sh";
  write_file(script, task_script(job, cluster));
  // A task that Slurm started again would hide that its node was lost.
  std::vector<std::string> arguments = {"sbatch", "--job-name=opvet-stress", "--no-requeue", "--output=/dev/null",
                                        fmt::format("--cpus-per-task={}", job.jobs.value_or(1))};
  arguments.insert(arguments.end(), cluster.sbatch_options.begin(), cluster.sbatch_options.end());
  arguments.insert(arguments.end(), {"--parsable", fmt::format("--array=1-{}", cluster.tasks), script});
  const process::Result result = process::run({.arguments = arguments});
  const std::string_view id = split(split(trim(result.output), '\n').back(), ';').front();
  if (!result.succeeded() || id.empty() || id.find_first_not_of("0123456789") != std::string_view::npos) {
    throw InputError("sbatch",
                     fmt::format("did not take the job: {}", process::last_part(result.output + result.errors)));
  }
  return std::string(id);
}

/// Follows the tasks of one job array.
class Watch {
 public:
  explicit Watch(std::string id) : id_(std::move(id)) {}

  /// Until no task is left, the controller has long been silent, or the deadline. Throws Interrupted.
  void wait(Clock::time_point deadline = Clock::time_point::max()) {
    Progress progress;
    const auto start = Clock::now();
    for (auto heard = start; Clock::now() < std::min(deadline, heard + controller_patience);) {
      if (const auto active = look()) {
        if (active->empty()) return;
        heard = Clock::now();
        progress.show(fmt::format("Slurm job {}: {}", id_, *active));
      }
      // Asking less often as time passes is kind to a shared controller.
      const auto pause = std::clamp<Clock::duration>((Clock::now() - start) / 10, 200ms, 30s);
      pollfd interrupt{.fd = process::interrupt_descriptor(), .events = POLLIN};
      ::poll(&interrupt, 1, static_cast<int>(pause / 1ms));
    }
  }

  void cancel() {
    static_cast<void>(process::run({.arguments = {"scancel", id_}, .timeout = 60}));
    wait(Clock::now() + cancel_patience);
  }

  /// How the task ended, as far as Slurm said.
  [[nodiscard]] std::string fate(int task) const {
    const auto found = states_.find(std::to_string(task));
    return found == states_.end() ? "is gone" : "was last " + found->second;
  }

 private:
  /// Counts the tasks that have not ended; empty when there are none, and nothing when Slurm does not answer.
  std::optional<std::string> look() {
    const process::Result result = process::run(
        {.arguments = {"squeue", "--noheader", "--array", "--states=all", "--jobs=" + id_, "--format=%K %T %N"},
         .environment = {{"SQUEUE_PARTITION", {}},
                         {"SQUEUE_USERS", {}},
                         {"SQUEUE_ACCOUNT", {}},
                         {"SQUEUE_NAMES", {}},
                         {"SQUEUE_QOS", {}}},
         .timeout = 120,
         .output_limit = std::size_t{64} << 20});
    if (result.errors.find("Invalid job id") != std::string::npos) return "";
    if (!result.succeeded()) return {};
    constexpr std::string_view ended =
        "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED REVOKED TIMEOUT";
    std::map<std::string, int> active;
    for (const std::string_view line : split(result.output, '\n')) {
      const std::vector<std::string_view> row = words(line);
      if (row.size() < 2) continue;
      states_[std::string(row[0])] = row.size() > 2 ? fmt::format("{} on {}", row[1], row[2]) : std::string(row[1]);
      if (std::ranges::count(words(ended), row[1]) == 0) ++active[lower(row[1])];
    }
    std::vector<std::string> counts;
    counts.reserve(active.size());
    for (const auto& [state, count] : active) counts.push_back(fmt::format("{} {}", count_of(count, "task"), state));
    return fmt::format("{}", fmt::join(counts, ", "));
  }

  std::string id_;
  std::map<std::string, std::string> states_;
};

/// Stores what a task recorded, and returns how many runs that is.
std::int64_t collect(const fs::path& file, history::Store& store) {
  std::vector<history::Run> runs;
  try {
    runs = history::Store(file, history::Store::Open::existing).runs();
  } catch (const InputError&) {
    return 0;
  }
  store.add(runs);
  return std::ssize(runs);
}

std::string end_of_log(const fs::path& file) {
  try {
    return process::last_part(read_file(file, 16));
  } catch (const InputError&) {
    return fmt::format("none: it never started, or its node does not see {}", file.parent_path().string());
  }
}

std::vector<Gap> collect_all(const Job& job, const Cluster& cluster, const Watch& watch, const std::string& id,
                             history::Store& store) {
  std::vector<Gap> gaps;
  for (int task = 1; task <= cluster.tasks; ++task) {
    const std::int64_t planned = job.shard.part({task, cluster.tasks}).share_of(job.runs);
    const std::int64_t made = collect(cluster.folder / fmt::format("{}.db", task), store);
    if (made >= planned) continue;
    gaps.push_back({"lost", fmt::format("Slurm task {}_{}", id, task), watch.fate(task), planned - made,
                    end_of_log(cluster.folder / fmt::format("{}.log", task))});
  }
  return gaps;
}

}  // namespace

std::vector<Gap> run_on_slurm(const Job& job, const Cluster& cluster, history::Store& store) {
  std::optional<process::CatchInterrupts> catcher(std::in_place);
  std::error_code unused;  // A folder that stays behind does no harm.
  std::string id;
  try {
    id = submit(job, cluster);
  } catch (const InputError&) {
    fs::remove_all(cluster.folder, unused);
    throw;
  }
  std::fprintf(stderr, "opvet: waiting for Slurm job %s\n", id.c_str());
  Watch watch(id);
  try {
    watch.wait();
  } catch (const process::Interrupted&) {
    catcher.reset();  // While it lives, no command can be run.
    watch.cancel();
  }
  std::vector<Gap> gaps = collect_all(job, cluster, watch, id, store);
  if (gaps.empty()) fs::remove_all(cluster.folder, unused);
  return gaps;
}

}  // namespace opvet::stress
