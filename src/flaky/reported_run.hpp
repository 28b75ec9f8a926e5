#pragma once

#include <filesystem>

#include "flaky/experiment.hpp"
#include "formats/junit.hpp"

namespace opvet::flaky {

/// A run on another machine, as its JUnit report tells it, in terms of the suite that is here.
struct ReportedRun {
  Conditions conditions;  ///< Its order and seeds.
  std::vector<Test> failed;
  std::vector<std::string> unknown_failures;  ///< Failed tests that this suite does not have.
  std::optional<Machine> machine;
};

/// Of several runs, takes the first in which `victim` failed, or without one, any test.
[[nodiscard]] ReportedRun match_report(const std::vector<JunitRun>& runs, const Traits& traits,
                                       std::optional<Test> victim);

}  // namespace opvet::flaky
