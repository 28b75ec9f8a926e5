#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "commands.hpp"
#include "history/explain.hpp"
#include "history/git.hpp"
#include "history/store.hpp"
#include "support/file.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace opvet::cli {
namespace {

using history::Run;
using history::Store;

struct HistoryOptions {
  std::vector<std::string> files;
  std::optional<std::string> machine;
  std::string commit, test;
  std::string db = history::default_store;
};

/// Every file is read before the store is opened, so that a bad one changes nothing.
Report store_runs(const HistoryOptions& options, const std::function<std::vector<Run>(const std::string&)>& read) {
  Report report{.subject = options.db};
  std::vector<Run> runs;
  Progress progress;
  for (const std::string& file : options.files) {
    progress.show("reading " + file);
    const std::size_t before = runs.size();
    std::ranges::move(read(file), std::back_inserter(runs));
    if (runs.size() > before) continue;
    report.findings.push_back(
        {.kind = "never-ran", .subject = file, .message = "holds no test", .verdict = Verdict::inconclusive});
  }
  const Store::Added added = Store(options.db, Store::Open::or_create).add(runs);
  report.summary = fmt::format("added {} with {}, of which {} failed", count_of(added.runs, "run"),
                               count_of(added.attempts, "attempt"), added.failures);
  if (added.known_runs > 0) report.summary += fmt::format("; it held {} already", count_of(added.known_runs, "run"));
  report.details = {{"runs", added.runs},
                    {"attempts", added.attempts},
                    {"failed_attempts", added.failures},
                    {"known_runs", added.known_runs}};
  if (const auto blind = std::ranges::count(runs, std::string(), &Run::machine)) {
    report.notes.push_back({"no fingerprint", fmt::format("in {}, which cannot show a machine cause; add again "
                                                          "with --machine FILE",
                                                          count_of(blind, "run"))});
  }
  report.settle();
  return report;
}

Report add(const HistoryOptions& options) {
  history::Origin origin{.commit = std::string(trim(options.commit)), .now = history::microseconds_now()};
  if (options.machine) origin.machine = load_machine(*options.machine);
  return store_runs(options, [&](const std::string& file) {
    return history::runs_in_junit(read_file(file, junit_limit_mib), file, origin);
  });
}

Report merge(const HistoryOptions& options) {
  return store_runs(options, [](const std::string& file) { return Store(file, Store::Open::existing).runs(); });
}

Report explain(const HistoryOptions& options) {
  history::History recorded = Store(options.db, Store::Open::existing).load();
  order_commits_by_git(recorded);
  return history::explain(recorded, options.test);
}

}  // namespace

void add_history_commands(Commands& commands) {
  CLI::App& group = *commands.root().add_subcommand("history", "Keep test results, and explain troubled tests");
  group.require_subcommand(1);
  group.footer("Example:\n  opvet history add junit.xml --commit $(git rev-parse HEAD) && opvet history explain");
  const auto options = std::make_shared<HistoryOptions>();
  const auto define = [&](const char* name, const char* description, const char* example, auto action) -> CLI::App& {
    CLI::App& command = commands.add(group, name, description, example, [=] { return action(*options); });
    command.add_option("--db", options->db, "The history")->type_name("FILE")->capture_default_str();
    return command;
  };

  CLI::App& adding = define("add", "Record the attempts in JUnit XML files",
                            "opvet history add junit.xml --commit $(git rev-parse HEAD)", add);
  adding.add_option("JUNIT_XML", options->files, "One file for each job")->type_name("FILE")->required();
  adding.add_option("--machine", options->machine, "Where they ran: from `opvet env --save`, /proc/cpuinfo or lscpu")
      ->type_name("FILE");
  adding.add_option("--commit", options->commit, "What they tested")->type_name("SHA");

  define("merge", "Add the runs of other histories", "opvet history merge shard-*.db --db all.db", merge)
      .add_option("DB", options->files, "They are left as they are")
      ->type_name("FILE")
      ->required();

  define("explain", "Say why each troubled test fails: the machine, a commit or chance",
         "opvet history explain test_gemm", explain)
      .add_option("TEST", options->test, "A test's id, or a part of it; all tests when left out");
}

}  // namespace opvet::cli
