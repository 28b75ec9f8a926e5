#include "flaky/reported_run.hpp"

#include <algorithm>
#include <unordered_map>

#include "support/text.hpp"

namespace opvet::flaky {
namespace {

/// A pytest id as JUnit spells it, where a folder, a module and a class look alike.
std::string dotted(std::string id) {
  const auto parameters = [&] { return std::min(id.find('['), id.size()); };
  for (const std::string_view sign : {".py::", "::", "/"}) {
    for (std::size_t at = 0; (at = id.find(sign)) < parameters();) id.erase(at + 1, sign.size() - 1)[at] = '.';
  }
  return id;
}

class Names {
 public:
  explicit Names(const Traits& traits) {
    for (Test test = 0; test < std::ssize(traits.tests); ++test) exact_.emplace(traits.tests[test], test);
    for (Test test = 0; test < std::ssize(traits.tests); ++test) dotted_.emplace(dotted(traits.tests[test]), test);
  }

  [[nodiscard]] std::optional<Test> find(std::string id, JunitRun::Dialect dialect) const {
    if (const auto found = exact_.find(id); found != exact_.end()) return found->second;
    if (const auto found = dotted_.find(dotted(id)); found != dotted_.end()) return found->second;
    // Catch2 writes a section as "test/section".
    if (dialect != JunitRun::Dialect::catch2 || id.find('/') == id.npos) return {};
    id.erase(id.rfind('/'));
    return find(std::move(id), dialect);
  }

 private:
  std::unordered_map<std::string, Test> exact_;
  std::unordered_map<std::string, Test> dotted_;
};

ReportedRun match(const JunitRun& run, const Names& names, const Traits& traits) {
  ReportedRun reported{.machine = run.machine};
  Conditions& conditions = reported.conditions;
  std::vector<bool> ran(traits.tests.size());
  for (const JunitCase& tried : run.cases) {
    const std::optional<Test> test = names.find(tried.id, run.dialect);
    const bool failed = tried.result == JunitCase::Result::failed;
    if (!test && failed) reported.unknown_failures.push_back(tried.id);
    if (!test || (*test >= traits.enabled && tried.result == JunitCase::Result::skipped)) continue;
    if (!ran[*test]) conditions.tests.push_back(*test);
    ran[*test] = true;
    if (failed && std::ranges::find(reported.failed, *test) == reported.failed.end()) reported.failed.push_back(*test);
  }
  if (traits.has_seed) conditions.seed = run.seed;
  // GoogleTest writes its seed only when it shuffles, and Catch2 always.
  conditions.shuffled = traits.ordering == Ordering::seeded && run.seed &&
                        (run.dialect == JunitRun::Dialect::gtest || !std::ranges::is_sorted(conditions.tests));
  if (traits.ordering == Ordering::none) std::ranges::sort(conditions.tests);
  if (const auto found = run.properties.find("PYTHONHASHSEED"); found != run.properties.end() && traits.has_hash_seed) {
    conditions.hash_seed = leading_integer(found->second);
  }
  return reported;
}

}  // namespace

ReportedRun match_report(const std::vector<JunitRun>& runs, const Traits& traits, std::optional<Test> victim) {
  const Names names(traits);
  for (const JunitRun& run : runs) {
    ReportedRun reported = match(run, names, traits);
    const bool shows_failure =
        victim ? std::ranges::find(reported.failed, *victim) != reported.failed.end() : !reported.failed.empty();
    if (shows_failure) return reported;
  }
  return runs.empty() ? ReportedRun() : match(runs[0], names, traits);
}

}  // namespace opvet::flaky
