#pragma once

#include <span>

#include "opvet/speed.hpp"
#include "perf/run.hpp"

namespace opvet::perf {

/// Judges a run. With `update` it also learns from it, unless the verdict is invalid.
Report gate(const Run& run, Baseline& baseline, std::span<const Margin> margins, bool update, const Advice& advice);

}  // namespace opvet::perf
