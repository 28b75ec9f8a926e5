#include <algorithm>
#include <list>
#include <mutex>

#include "process/adapter.hpp"
#include "process/fork_server.hpp"
#include "process/pytest_helpers.hpp"
#include "report/json.hpp"
#include "support/environment.hpp"
#include "support/input_error.hpp"
#include "support/stopwatch.hpp"

namespace opvet::process {
namespace {

constexpr int no_tests_status = 5;
constexpr std::size_t most_idle_servers = 3;

Words order_of(const Plan& plan) {
  Words order = plan.tests;
  if (plan.twice) order.insert(order.end(), plan.tests.begin(), plan.tests.end());
  return order;
}

void write_plan(const TemporaryFolder& folder, const Plan& plan, std::string_view task) {
  folder.write(
      "plan.json",
      to_json(
          Details{{"task", task}, {"tests", order_of(plan)}, {"seed", plan.seed}, {"libraries", plan.list_libraries}}));
}

/// A ForkServer, and the plans that it can stand in for.
struct Server {
  std::unique_ptr<ForkServer> process;
  Plan origin;
  bool drew_at_import = false;

  [[nodiscard]] bool suits(const Plan& plan) const {
    return origin.environment == plan.environment && origin.cpus == plan.cpus &&
           (!drew_at_import || !plan.seed || origin.seed == plan.seed);
  }
};

class Pytest final : public Adapter {
 public:
  explicit Pytest(TestCommand command) : Adapter(Framework::pytest, std::move(command)) {
    write_pytest_helpers(helpers_);
  }

  ~Pytest() override {
    for (const Server& server : idle_) server.process->dismiss();
  }

  Listing list(const Plan& like) override {
    Server server = start_server(like, like.may_fork ? "serve" : "list");
    const std::optional<Result> ended = server.process->await_start(like.timeout);
    collection_ = take_pytest_events(server.process->folder() / "events");
    if (ended && !ended->succeeded() && ended->code != no_tests_status) {
      const auto broken = std::ranges::find_if(collection_.attempts, &Attempt::failed);
      if (broken == collection_.attempts.end()) cannot_list(*ended);
      throw InputError(broken->test,
                       "pytest cannot collect it: " + broken->message.substr(broken->message.rfind('\n') + 1));
    }
    can_fork_ = !ended;
    server.drew_at_import = collection_.traits.contains("drew");
    give_back(std::move(server));
    return {.tests = collection_.collected, .forks = can_fork_, .words = std::move(collection_.words)};
  }

  SuiteRun run(const Plan& asked) override {
    const Stopwatch elapsed;
    std::optional<Server> server = borrow(asked);
    Plan plan = asked;
    if (plan.timeout) *plan.timeout -= elapsed();
    if (server) {
      write_plan(server->process->folder(), plan, "run");
      SuiteRun run = read(server->process->fork(plan.timeout), server->process->folder());
      give_back(std::move(*server));
      return run;
    }
    const TemporaryFolder folder;
    return read(process::run(command_for(plan, folder, "run")), folder);
  }

  std::string shell_line(const Plan& plan, bool exact) override {
    Words arguments = command_.arguments;
    take_option(arguments, {"--junitxml", "--junit-xml"});
    if (!exact && !plan.seed && !plan.twice) return to_shell(prepare(plan, naming(plan.tests, std::move(arguments))));
    Command command = with_helpers(plan, arguments, lasting_pytest_helpers());
    command.environment["OPVET_TESTS"] = to_json(Value(order_of(plan)));
    if (plan.seed) command.environment["OPVET_SEED"] = std::to_string(*plan.seed);
    return to_shell(command);
  }

 private:
  [[nodiscard]] Command with_helpers(const Plan& plan, Words arguments, const std::string& helpers) const {
    arguments.insert(arguments.begin(), {"-p", "opvet_runner"});
    Command command = prepare(plan, arguments);
    auto& path = command.environment.try_emplace("PYTHONPATH", environment("PYTHONPATH")).first->second;
    path = path.value_or("").empty() ? helpers : *path + ":" + helpers;
    return command;
  }

  [[nodiscard]] Command command_for(const Plan& plan, const TemporaryFolder& folder, std::string_view task) const {
    write_plan(folder, plan, task);
    Command command = with_helpers(plan, command_.arguments, helpers_.path());
    command.environment["OPVET_RUN"] = folder.path();
    return command;
  }

  /// The arguments with these tests in place of the files and folders that they named.
  [[nodiscard]] Words naming(const Words& tests, Words arguments) const {
    for (const std::string& path : collection_.arguments) {
      const auto last = std::find(arguments.rbegin(), arguments.rend(), path);
      if (last != arguments.rend()) arguments.erase(std::next(last).base());
    }
    if (collection_.traits.contains("randomly")) arguments.insert(arguments.begin(), {"-p", "no:randomly"});
    if (collection_.traits.contains("xdist")) arguments.emplace_back("-n0");
    for (const std::string& test : tests) {
      const std::size_t end = std::min(test.find("::"), test.size());
      const std::filesystem::path file = std::filesystem::path(collection_.root) / test.substr(0, end);
      arguments.push_back(file.lexically_proximate(std::filesystem::current_path()).string() + test.substr(end));
    }
    return arguments;
  }

  [[nodiscard]] SuiteRun read(Result result, const TemporaryFolder& folder) const {
    PytestEvents events = take_pytest_events(folder / "events");
    SuiteRun run{
        .attempts = std::move(events.attempts), .process = std::move(result), .libraries = std::move(events.libraries)};
    for (const std::string& test : events.running) run.attempts.push_back(cut_short(test, run, run.process.output));
    if (run.process.ending != Ending::exited || run.process.code != no_tests_status) account_for_exit(run);
    return run;
  }

  [[nodiscard]] Server start_server(Plan plan, std::string_view task) const {
    plan.tests.clear();
    plan.seed = plan.seed.value_or(1);  // Only a seeded generator shows whether imports draw from it.
    return {
        std::make_unique<ForkServer>([&](const TemporaryFolder& folder) { return command_for(plan, folder, task); }),
        plan};
  }

  std::optional<Server> borrow(const Plan& plan) {
    if (!plan.may_fork || plan.tests.empty() || !can_fork_) return {};
    {
      const std::lock_guard lock(mutex_);
      if (unservable_.contains(plan.environment)) return {};
      const auto found = std::ranges::find_if(idle_, [&](const Server& server) { return server.suits(plan); });
      if (found != idle_.end()) {
        Server server = std::move(*found);
        idle_.erase(found);
        return server;
      }
    }
    Server server = start_server(plan, "serve");
    if (server.process->await_start(plan.timeout)) {
      // Perhaps two of this suite's processes cannot live at once.
      const std::lock_guard lock(mutex_);
      unservable_.insert(plan.environment);
      idle_.clear();
      return {};
    }
    server.drew_at_import = take_pytest_events(server.process->folder() / "events").traits.contains("drew");
    return server;
  }

  void give_back(Server server) {
    if (!server.process->alive()) return;
    const std::lock_guard lock(mutex_);
    idle_.push_front(std::move(server));
    // Copies of the newest one exist only because runs overlap, and will be needed again.
    const auto is_other = [&](const Server& other) { return !other.suits(idle_.front().origin); };
    while (static_cast<std::size_t>(std::ranges::count_if(idle_, is_other)) >= most_idle_servers) idle_.pop_back();
  }

  TemporaryFolder helpers_;
  PytestEvents collection_;
  bool can_fork_ = true;
  std::mutex mutex_;
  std::set<Environment> unservable_;
  std::list<Server> idle_;  ///< The last one used is first.
};

}  // namespace

std::unique_ptr<Suite> open_pytest(TestCommand command) { return std::make_unique<Pytest>(std::move(command)); }

}  // namespace opvet::process
