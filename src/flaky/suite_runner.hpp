#pragma once

#include <unordered_map>

#include "flaky/levers.hpp"
#include "flaky/time_limits.hpp"
#include "opvet/report.hpp"
#include "support/stopwatch.hpp"

namespace opvet::flaky {

struct Limits {
  double budget = 300;            ///< In seconds, from when the runner is made.
  std::optional<double> timeout;  ///< For one run.
  int jobs = 1;
};

/// Makes the search's runs with a real test command, within a budget.
class SuiteRunner final : public Runner {
 public:
  /// Lists the suite's tests. Throws InputError if there are none, and Stop.
  SuiteRunner(const std::vector<std::string>& command, std::optional<process::Framework> framework,
              const Limits& limits);

  /// See Levers::imitate. For before the search starts.
  void imitate(const Machine& other, Conditions& conditions);

  [[nodiscard]] const process::Suite& suite() const { return *suite_; }
  [[nodiscard]] const process::Listing& listing() const { return listing_; }
  [[nodiscard]] std::optional<Test> find(const std::string& id) const;

  /// A test that was never seen to end, and was running when its time ran out; or empty.
  [[nodiscard]] std::string unfinished() const { return limits_.has_seen(unfinished_) ? "" : unfinished_; }

  /// If the tests use a GPU, spends what is left of the budget on compute-sanitizer. See sanitizer.hpp.
  void sanitize(const std::string& test, std::vector<Note>& notes, Details& details);

  [[nodiscard]] const Traits& traits() const override { return traits_; }
  std::vector<Observation> run(std::span<const Conditions> runs) override;
  Replay replay(const Conditions& conditions, std::optional<Test> victim, int tries) override;
  void wrap_up() override { reserve_ = 0; }
  [[nodiscard]] std::string doubt(Lever lever) const override;

 private:
  void list_tests();
  /// Throws Stop if there are none.
  [[nodiscard]] double seconds_left() const;
  [[nodiscard]] process::Plan plan_for(const Conditions& conditions) const;
  Observation observe(const Conditions& conditions, const process::SuiteRun& run);
  [[nodiscard]] bool reproduces(const std::string& line) const;

  Stopwatch elapsed_;
  double budget_;
  double reserve_ = 0;  ///< The seconds held back for replays.
  std::unique_ptr<process::Suite> suite_;
  Levers levers_;
  TimeLimits limits_;
  process::Listing listing_;
  Traits traits_;
  std::unordered_map<std::string, Test> positions_;
  std::set<Test> hung_;
  std::string unfinished_;
};

}  // namespace opvet::flaky
