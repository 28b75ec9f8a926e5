#pragma once

#include "flaky/search.hpp"
#include "flaky/study.hpp"

namespace opvet::flaky {

/// Runs in which the process failed although its tests passed.
struct OutsideFailure {
  Conditions conditions;  ///< Of the first.
  std::string message;
  std::int64_t failures = 0;
  std::optional<Replay> replay;
};

/// Where a search ended.
struct Outcome {
  std::vector<Conclusion> conclusions;
  std::optional<OutsideFailure> outside;
  std::optional<Stop> stop;
};

[[nodiscard]] std::string_view name(Lever lever);

Report write_report(const Lab& lab, const Question& question, const Outcome& outcome);

/// The finding about a test that failed.
[[nodiscard]] Finding finding_for(const Lab& lab, const Conclusion& conclusion);

/// Adds the failure's own message and its replay.
void add_reproduction(Finding& finding, std::string_view message, const std::optional<Replay>& replay);

/// Says which levers were shown to move nothing, under `label`, and why the others were not.
void add_levers(const Lab& lab, const std::map<Lever, Tally>& tried, const std::string& label, std::vector<Note>& notes,
                Details& details);

}  // namespace opvet::flaky
