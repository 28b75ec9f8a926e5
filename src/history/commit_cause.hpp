#pragma once

#include <optional>
#include <span>

#include "history/contrast.hpp"
#include "history/history.hpp"

namespace opvet::history {

/// The stretch of commits that best accounts for a test's failures. Commits are indices into History::commits.
struct CommitCause {
  double p = 1;  ///< The chance of so good a stretch among all that were tried, if the commit did not matter.
  Contrast contrast;
  int first = 0;
  int before = History::unknown;    ///< The last commit at which the test ran before `first`.
  int earliest = 0;                 ///< Where it may have begun instead, if the runs since passed by luck.
  int fixed_by = History::unknown;  ///< The first commit after the stretch; unknown when it lasts.

  [[nodiscard]] bool covers(const History::Run& run) const {
    return run.commit >= first && (fixed_by == History::unknown || run.commit < fixed_by);
  }
};

/// Nothing when no stretch has more failures than the rest. Runs without a commit are left out.
[[nodiscard]] std::optional<CommitCause> find_commit_cause(const History& history, std::span<const Outcome> outcomes);

}  // namespace opvet::history
