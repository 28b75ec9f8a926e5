#include <memory>

#include "commands.hpp"
#include "history/git.hpp"
#include "stress/judge.hpp"
#include "stress/repeat.hpp"
#include "stress/slurm.hpp"
#include "support/input_error.hpp"

namespace opvet::cli {
namespace {

namespace fs = std::filesystem;

struct StressOptions {
  stress::Job job;
  stress::Cluster cluster;
  std::string shard = "1/1";
  std::optional<std::string> commit;
  std::string db = history::default_store;
};

stress::Job job_of(const StressOptions& options) {
  stress::Job job = options.job;
  if (job.timeout && !(*job.timeout > 0)) throw InputError("--timeout", "needs a number of seconds above 0");
  job.shard = stress::Shard::parse(options.shard);
  job.commit = options.commit ? *options.commit : history::checked_out_commit();
  if (job.batch.empty()) job.batch = stress::fresh_batch();
  return job;
}

stress::Cluster cluster_of(const StressOptions& options, const stress::Job& job) {
  stress::Cluster cluster = options.cluster;
  cluster.tasks = static_cast<int>(std::min<std::int64_t>(cluster.tasks, job.own_runs()));
  cluster.program = fs::read_symlink("/proc/self/exe");
  // The nodes must see the current folder anyway, while the history may lie on a disk of this machine's.
  cluster.folder = fs::current_path() / ("opvet-slurm-" + job.batch.substr(0, 8));
  return cluster;
}

Report run_stress(const StressOptions& options) {
  const stress::Job job = job_of(options);
  const stress::Cluster cluster = cluster_of(options, job);
  const auto suite = process::open_suite(job.command);
  history::Store store(options.db, history::Store::Open::or_create);
  store.require_writable();  // Before any run is spent.
  const bool on_slurm = cluster.tasks > 0;
  const auto gaps = on_slurm ? run_on_slurm(job, cluster, store) : repeat(job, *suite, store);
  Report report = judge(job, store.load(job.source_prefix()), gaps, on_slurm ? 1 : parallel_runs(job));
  report.notes.push_back({"recorded in", options.db});
  return report;
}

}  // namespace

void add_stress_command(Commands& commands) {
  const auto options = std::make_shared<StressOptions>();
  stress::Job& job = options->job;
  CLI::App& command = commands.add(commands.root(), "stress", "Repeat a test command, and record every attempt",
                                   "opvet stress --runs 200 -- ./kernel_tests --gtest_filter='Gemm.*'",
                                   [options] { return run_stress(*options); });
  const auto up_to = [](int most) { return CLI::Range(1, most).description(""); };
  command.add_option("COMMAND", job.command, "GoogleTest, pytest, Catch2, CTest or any other command, after --")
      ->required();
  command.add_option("--runs", job.runs, "How often to run it, over all shards")->required()->check(up_to(100'000'000));
  command.add_option("-j,--jobs", job.jobs, "Runs at a time; by default one a core, or one a Slurm task")
      ->check(up_to(4096));
  command.add_option("--timeout", job.timeout, "Fail a run that takes longer; by default 20 times the longest pass")
      ->type_name("SECONDS");
  command.add_option("--shard", options->shard, "Make only part I of N of the runs, from 1")->type_name("I/N");
  CLI::Option* slurm = command.add_option("--slurm", options->cluster.tasks, "Spread the runs over a Slurm job array");
  slurm->type_name("TASKS")->check(up_to(100'000));
  command
      .add_option("--sbatch", options->cluster.sbatch_options, "An option for sbatch, as in --sbatch=--partition=gpu")
      ->type_name("OPTION")
      ->allow_extra_args(false)
      ->needs(slurm);
  command.add_option("--db", options->db, "The history")->type_name("FILE")->capture_default_str();
  command.add_option("--commit", options->commit, "What is tested; by default git's HEAD")->type_name("SHA");
  command.add_option("--machine", job.machine_file, "Where the command runs, if not here")->type_name("FILE");
  command.add_option("--batch", job.batch)->group("");  // By which Slurm tasks join the runs of their submitter.
}

}  // namespace opvet::cli
