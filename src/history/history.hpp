#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "opvet/machine.hpp"
#include "stats/binomial.hpp"

namespace opvet::history {

/// What became of one test in one run, with its retries. It was skipped when it neither failed nor passed.
struct Outcome {
  int run = 0;
  int failed = 0;
  int passed = 0;

  [[nodiscard]] bool ran() const { return failed + passed > 0; }
  /// A run counts once, however often it retried: retries are not fresh evidence about a machine or commit.
  [[nodiscard]] stats::Tally tally() const { return {failed > 0 ? 1 : 0, ran() ? 1 : 0}; }
};

struct Test {
  std::string id;
  std::vector<Outcome> outcomes;
  std::string failure;      ///< The latest message.
  std::string skip_reason;  ///< The latest one.
};

/// Recorded runs, arranged for judging.
struct History {
  static constexpr int unknown = -1;

  /// Each member is an index into the list of that name, or `unknown`.
  struct Run {
    int machine = unknown;
    int host = unknown;
    int commit = unknown;
  };

  std::vector<Machine> machines;  ///< The host types: fingerprints without a host name.
  std::vector<std::string> hosts;
  std::vector<std::string> commits;  ///< Oldest first.
  std::vector<Run> runs;
  std::vector<Test> tests;
};

}  // namespace opvet::history
