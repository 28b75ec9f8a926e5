#pragma once

#include <span>

#include "history/history.hpp"
#include "opvet/report.hpp"
#include "stress/job.hpp"

namespace opvet::stress {

/// Explains the job's runs, and says what a clean result proves. `overlap` is how many ran at a time on one machine.
Report judge(const Job& job, const history::History& runs, std::span<const Gap> gaps, int overlap);

}  // namespace opvet::stress
