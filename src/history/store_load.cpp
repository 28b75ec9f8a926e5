#include <algorithm>
#include <set>
#include <unordered_map>

#include "history/store.hpp"
#include "machine/fingerprint.hpp"

namespace opvet::history {
namespace {

/// A run that was added again with its machine or commit filled in counts once, as the fuller of the two.
constexpr const char* select_runs = R"(
SELECT id, machine, host, commit_id, command FROM runs AS run
WHERE source >= ?1 AND source < ?1 || '~' AND NOT (
  (machine = ?2 OR commit_id = '') AND EXISTS (
    SELECT 1 FROM runs AS fuller
    WHERE fuller.source = run.source AND fuller.id != run.id
      AND (fuller.machine = run.machine AND fuller.host = run.host OR run.machine = ?2)
      AND (fuller.commit_id = run.commit_id OR run.commit_id = '')))
ORDER BY time_ms, added_us, source, host, commit_id)";

/// Numbers texts in the order in which they are met.
class Numbering {
 public:
  explicit Numbering(std::vector<std::string>& names) : names_(names) {}

  int of(std::string_view name) {
    if (name.empty()) return History::unknown;
    const auto [entry, is_new] = numbers_.emplace(name, static_cast<int>(names_.size()));
    if (is_new) names_.emplace_back(name);
    return entry->second;
  }

 private:
  std::vector<std::string>& names_;
  std::unordered_map<std::string, int> numbers_;
};

/// Fills the machines that runs refer to by row, in the order of their fingerprints, and renumbers the runs.
void load_machines(const Database& database, History& history) {
  std::unordered_map<std::int64_t, int> index;
  for (const History::Run& run : history.runs) index[run.machine] = History::unknown;
  for (Statement row(database, "SELECT id, fingerprint FROM machines ORDER BY fingerprint"); row.step();) {
    if (!index.contains(row.integer(0)) || row.text(1).empty()) continue;
    index[row.integer(0)] = static_cast<int>(history.machines.size());
    history.machines.push_back(parse_machine(row.text(1), database.path()));
  }
  for (History::Run& run : history.runs) run.machine = index[run.machine];
}

/// `attempt` stands at a row of the test, its result and its message.
void count(const Statement& attempt, int run, Test& test) {
  if (test.outcomes.empty() || test.outcomes.back().run != run) test.outcomes.push_back({.run = run});
  switch (static_cast<JunitCase::Result>(attempt.integer(1))) {
    case JunitCase::Result::passed:
      ++test.outcomes.back().passed;
      break;
    case JunitCase::Result::failed:
      ++test.outcomes.back().failed;
      if (!attempt.text(2).empty()) test.failure = attempt.text(2);
      break;
    default:
      test.skip_reason = attempt.text(2);
  }
}

/// A command or a pytest file is recorded only when it fails or skips as a whole, so it passed in its other runs.
void add_silent_passes(std::vector<Test>& tests, const std::unordered_map<std::string, std::vector<int>>& commands) {
  for (Test& whole : tests) {
    std::set<int> runs;
    if (const auto found = commands.find(whole.id); found != commands.end()) {
      runs.insert(found->second.begin(), found->second.end());
    } else if (whole.id.ends_with(".py")) {
      const std::string prefix = whole.id + "::";
      for (auto part = std::ranges::lower_bound(tests, prefix, {}, &Test::id);
           part != tests.end() && part->id.starts_with(prefix); ++part) {
        for (const Outcome& outcome : part->outcomes) runs.insert(outcome.run);
      }
    }
    if (runs.empty()) continue;
    for (const Outcome& outcome : whole.outcomes) runs.erase(outcome.run);
    for (const int run : runs) whole.outcomes.push_back({.run = run, .passed = 1});
  }
}

}  // namespace

History Store::load(const std::string& source_prefix) {
  const Transaction reading(database_, Transaction::For::reading);
  History history;
  if (is_blank()) return history;
  const std::int64_t no_machine = Statement(database_, "SELECT id FROM machines WHERE fingerprint = ''").only_integer();
  Numbering hosts(history.hosts), commits(history.commits);
  std::unordered_map<std::int64_t, Test> tests;
  std::unordered_map<std::string, std::vector<int>> commands;
  Statement row(database_, select_runs);
  Statement attempt(database_, "SELECT test, result, message FROM attempts WHERE run = ? ORDER BY position");
  for (row.with(source_prefix, no_machine); row.step();) {
    const int run = static_cast<int>(history.runs.size());
    history.runs.push_back({static_cast<int>(row.integer(1)), hosts.of(row.text(2)), commits.of(row.text(3))});
    if (!row.text(4).empty()) commands[std::string(row.text(4))].push_back(run);
    for (attempt.with(row.integer(0)); attempt.step();) count(attempt, run, tests[attempt.integer(0)]);
  }
  for (Statement name(database_, "SELECT id, name FROM tests ORDER BY name"); name.step();) {
    const auto test = tests.find(name.integer(0));
    if (test == tests.end()) continue;
    test->second.id = name.text(1);
    history.tests.push_back(std::move(test->second));
  }
  add_silent_passes(history.tests, commands);
  load_machines(database_, history);
  return history;
}

}  // namespace opvet::history
