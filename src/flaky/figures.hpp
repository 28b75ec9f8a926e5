#pragma once

#include <map>

#include "flaky/lab.hpp"
#include "opvet/report.hpp"

namespace opvet::flaky {

/// The failure rates of the two sides that confirmed a finding's cause, if it has one, and of all its test's runs by
/// the lever that was moved.
[[nodiscard]] Figures draw_experiments(const Finding& finding, const Record& record);

/// How far the runs with each lever bound the failure rate of tests that never failed.
[[nodiscard]] Figures draw_clean_runs(std::int64_t runs, const std::map<Lever, Tally>& by_lever);

}  // namespace opvet::flaky
