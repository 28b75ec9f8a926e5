#include "flaky/suite_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "flaky/sanitizer.hpp"
#include "process/interrupt.hpp"
#include "support/input_error.hpp"
#include "support/parallel.hpp"
#include "support/temporary_folder.hpp"

namespace opvet::flaky {
namespace {

using process::Ending;
using process::Framework;
using process::Outcome;

template <class Work>
auto until_interrupted(const Work& work) {
  try {
    return work();
  } catch (const process::Interrupted&) {
    throw Stop{.interrupted = true};
  }
}

process::SuiteRun run_under_load(process::Suite& suite, const process::Plan& plan, int spinners) {
  std::vector<std::jthread> load(spinners);
  for (std::jthread& thread : load) {
    thread = std::jthread([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    });
  }
  process::SuiteRun run = suite.run(plan);
  for (std::jthread& thread : load) thread.request_stop();
  return run;
}

/// A line of shell that fails at the first of its tries that does.
std::string repeated(const std::string& line, int tries, int spinners) {
  const std::string loop = tries > 1 ? fmt::format("for try in $(seq {}); do {} || exit; done", tries, line) : line;
  if (spinners == 0) return tries > 1 ? "(" + loop + ")" : loop;
  return fmt::format(
      "(load=; trap 'kill $load' EXIT; trap 'exit 1' INT TERM; for n in $(seq {}); do yes >/dev/null & load=\"$load "
      "$!\"; done; {})",
      spinners, loop);
}

}  // namespace

SuiteRunner::SuiteRunner(const std::vector<std::string>& command, std::optional<Framework> framework,
                         const Limits& limits)
    : budget_(limits.budget),
      suite_(process::open_suite(command, framework)),
      levers_(command, suite_->framework()),
      limits_(limits.timeout, limits.budget / 5) {
  list_tests();
  levers_.describe(traits_);
  traits_.jobs = limits.jobs;
  reserve_ = std::clamp(3 * traits_.start_seconds, 0.1 * budget_, 0.3 * budget_);
}

void SuiteRunner::list_tests() {
  const bool is_pytest = suite_->framework() == Framework::pytest;
  process::Plan like = levers_.plan({.hash_seed = is_pytest ? std::optional(base_hash_seed) : std::nullopt});
  like.timeout = seconds_left();
  try {
    listing_ = until_interrupted([&] { return suite_->list(like); });
  } catch (const InputError&) {
    if (elapsed_() >= budget_) throw Stop{};
    throw;
  }
  traits_.tests = listing_.tests;
  traits_.enabled = static_cast<int>(listing_.tests.size());
  traits_.tests.insert(traits_.tests.end(), listing_.disabled.begin(), listing_.disabled.end());
  if (traits_.tests.empty())
    throw InputError(suite_->name(), "lists no tests; --runner plain would judge it by its exit status");
  for (Test test = 0; test < std::ssize(traits_.tests); ++test) positions_.emplace(traits_.tests[test], test);
  traits_.forks = listing_.forks;
  traits_.words = std::move(listing_.words);
  traits_.start_seconds = elapsed_();
  limits_.learn_start(traits_.start_seconds);
}

void SuiteRunner::imitate(const Machine& other, Conditions& conditions) {
  levers_.imitate(other, conditions);
  levers_.describe(traits_);
}

std::optional<Test> SuiteRunner::find(const std::string& id) const {
  const auto found = positions_.find(id);
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

double SuiteRunner::seconds_left() const {
  if (process::interrupted()) throw Stop{.interrupted = true};
  const double left = budget_ - reserve_ - elapsed_();
  if (left <= 0) throw Stop{};
  return left;
}

process::Plan SuiteRunner::plan_for(const Conditions& conditions) const {
  process::Plan plan = levers_.plan(conditions);
  for (const Test test : conditions.tests) plan.tests.push_back(traits_.tests[test]);
  plan.timeout = limits_.for_run(plan, levers_.slowdown(conditions));
  plan.list_libraries =
      !std::ranges::all_of(plan.tests, [&](const std::string& test) { return limits_.has_seen(test); });
  return plan;
}

std::vector<Observation> SuiteRunner::run(std::span<const Conditions> runs) {
  const double left = seconds_left();
  std::vector<process::SuiteRun> results(runs.size());
  std::vector<double> seconds(runs.size());
  TaskQueue queue(std::ssize(runs));
  until_interrupted([&] {
    run_threads(static_cast<int>(runs.size()), queue, [&](int /*thread*/) {
      while (const auto i = queue.take()) {
        process::Plan plan = plan_for(runs[*i]);
        plan.timeout = std::min(*plan.timeout, left);
        const double start = elapsed_();
        results[*i] = run_under_load(*suite_, plan, levers_.spinners(runs[*i]));
        seconds[*i] = elapsed_() - start;
      }
    });
  });
  std::vector<Observation> observations;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (results[i].process.ending == Ending::timed_out) {
      for (const process::Attempt& attempt : results[i].attempts) {
        if (attempt.outcome == Outcome::timed_out && attempt.seconds > budget_ / 10 && find(attempt.test))
          unfinished_ = attempt.test;
      }
      static_cast<void>(seconds_left());  // The end of the budget is no test's fault.
    }
    observations.push_back(observe(runs[i], results[i]));
    observations.back().seconds = seconds[i];
  }
  return observations;
}

Observation SuiteRunner::observe(const Conditions& conditions, const process::SuiteRun& run) {
  Observation seen;
  const bool was_cut = run.process.ending == Ending::timed_out;
  for (const process::Attempt& attempt : run.attempts) {
    seen.test_seconds += attempt.seconds;
    const std::optional<Test> test = find(attempt.test);
    if (was_cut && attempt.outcome == Outcome::timed_out) {
      if (test && traits_.ordering != Ordering::none) seen.fatal = test;
      if (!limits_.is_hang(attempt, levers_.slowdown(conditions))) continue;
      if (test) hung_.insert(*test);
    }
    if (!test && attempt.failed()) seen.outside_failure = attempt.message;
    if (!test || attempt.outcome == Outcome::skipped) continue;
    seen.steps.push_back({*test, attempt.failed()});
    if (attempt.failed()) seen.messages[*test] = attempt.message;
    if (attempt.outcome == Outcome::crashed && traits_.ordering != Ordering::none) seen.fatal = test;
  }
  // A library that refuses a lever's variable fails at its import, which says nothing about the tests.
  if (seen.steps.empty() && suite_->framework() == Framework::pytest) seen.outside_failure.clear();
  limits_.learn(run);
  levers_.observe(conditions, run.libraries);
  return seen;
}

Replay SuiteRunner::replay(const Conditions& conditions, std::optional<Test> victim, int tries) {
  process::Plan plan = plan_for(conditions);
  if (victim && hung_.contains(*victim))
    plan.launcher.insert(plan.launcher.begin(), {"timeout", fmt::format("{:.0f}", std::ceil(*plan.timeout))});
  Replay replay;
  for (const bool exact : {false, true}) {
    const std::string line = repeated(suite_->shell_line(plan, exact), tries, levers_.spinners(conditions));
    if (line == replay.command) break;
    if (reproduces(line)) return {line, true};
    if (replay.command.empty()) replay.command = line;
    if (reserve_ == 0 && elapsed_() >= budget_) break;
  }
  if (reserve_ > 0) static_cast<void>(seconds_left());  // If it was cut short, it gets the reserve.
  return replay;
}

bool SuiteRunner::reproduces(const std::string& line) const {
  const TemporaryFolder folder;
  folder.write("replay", line);  // It may be too long for an argument.
  const process::Result result = until_interrupted([&] {
    return process::run({.arguments = {"/bin/sh", folder / "replay"}, .timeout = seconds_left(), .merge_errors = true});
  });
  if (result.ending == Ending::timed_out) return false;
  // pytest has statuses of its own for an id that it does not find, or a file that it cannot collect.
  const bool is_refusal = suite_->framework() == Framework::pytest && result.ending == Ending::exited &&
                          result.code >= 2 && result.code <= 5;
  return !result.succeeded() && !is_refusal;
}

void SuiteRunner::sanitize(const std::string& test, std::vector<Note>& notes, Details& details) {
  const bool has_gpu = std::ranges::any_of(traits_.threads, is_cuda, &Setting::lever);
  if (!has_gpu || !levers_.doubt(Lever::cuda_launches).empty() || !find(test)) return;
  add_sanitizer_leads(*suite_, test, [this] { return budget_ - elapsed_(); }, notes, details);
}

std::string SuiteRunner::doubt(Lever lever) const {
  std::string doubt = levers_.doubt(lever);
  return doubt.empty() && lever == Lever::order && traits_.tests.size() == 1 ? "there is no other test" : doubt;
}

}  // namespace opvet::flaky
