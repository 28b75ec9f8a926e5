#pragma once

#include <functional>
#include <string_view>

#include "flaky/experiment.hpp"
#include "opvet/report.hpp"

namespace opvet::flaky {

struct Question {
  std::string subject;             ///< The test command.
  std::vector<Test> victims;       ///< The tests to study. With none, the whole suite is hunted through.
  bool known_to_fail = false;      ///< Whether a report showed them failing, so that not seeing it is no pass.
  std::optional<Conditions> clue;  ///< The conditions of that report's run, or those that the command sets.
  std::int64_t enough = 60;        ///< The clean runs after which one way of provoking a failure is given up.
  std::uint64_t seed = 0;
  std::function<void(std::string_view)> progress;
};

/// Finds out why tests fail, by switching their failures on and off. Ends when the runner throws Stop, if not before.
Report investigate(Runner& runner, const Question& question);

}  // namespace opvet::flaky
