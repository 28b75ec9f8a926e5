#pragma once

#include <string>
#include <vector>

#include "perf/run.hpp"

// Findings about benchmarks that are on one side only.
namespace opvet::perf {

/// Benchmarks that the baseline has for this machine of the run, and that the run lacks.
[[nodiscard]] std::vector<Finding> find_missing(const std::string& machine, const Run& run, const Baseline& baseline,
                                                const Advice& advice);

/// Valid results that have no level to be held to. They are inconclusive, unless they are about to be `stored`.
[[nodiscard]] std::vector<Finding> find_new(const Run& run, const Baseline& baseline, bool stored,
                                            const Advice& advice);

}  // namespace opvet::perf
