#pragma once

#include <filesystem>

#include "flaky/suite_runner.hpp"
#include "opvet/report.hpp"

namespace opvet::flaky {

struct Options {
  std::vector<std::string> command;
  std::optional<process::Framework> framework;
  std::optional<std::string> test;
  std::optional<std::filesystem::path> from;  ///< The JUnit report of a failed run.
  std::optional<double> budget;               ///< With one, a search that finds nothing goes on for longer.
  std::optional<double> timeout;
  int jobs = 1;
  bool restart = false;  ///< Whether to ignore an interrupted search.
};

/// `opvet flaky`: searches a real suite, shows progress, and saves the search when it is interrupted.
Report find_causes(const Options& options);

}  // namespace opvet::flaky
