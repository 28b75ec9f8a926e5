#pragma once

#include <optional>

#include "history/commit_cause.hpp"
#include "history/history.hpp"
#include "history/machine_cause.hpp"
#include "opvet/report.hpp"

namespace opvet::history {

struct Totals {
  stats::Tally runs, attempts;
  std::int64_t skipped_runs = 0;
  std::int64_t rescued_runs = 0;  ///< Those in which it both failed and passed.
};

[[nodiscard]] Totals totals_of(const Test& test);

/// A finding with the details and the last row that all kinds share.
[[nodiscard]] Finding finding_about(const Test& test, std::string kind, std::string message);

/// What the cause's suspects are called: "Intel Xeon E5-2680 v4", or "2 host types".
[[nodiscard]] std::string name_suspects(const History& history, const MachineCause& cause);

[[nodiscard]] Finding machine_finding(const History& history, const Test& test, const MachineCause& cause);
[[nodiscard]] Finding commit_finding(const History& history, const Test& test, const CommitCause& cause);
[[nodiscard]] Finding never_ran_finding(const History& history, const Test& test);

/// `always` or `intermittent`. The causes are the best, though unproven, and become hints where they are striking.
[[nodiscard]] Finding rate_finding(const History& history, const Test& test, const std::optional<MachineCause>& machine,
                                   const std::optional<CommitCause>& commit);

}  // namespace opvet::history
