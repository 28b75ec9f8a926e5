#pragma once

#include <vector>

#include "history/store.hpp"
#include "process/suite.hpp"
#include "stress/job.hpp"

namespace opvet::stress {

/// The number of runs that the job makes at a time on this machine.
[[nodiscard]] int parallel_runs(const Job& job);

/// Makes the job's runs here, and stores those that have ended every second. Ctrl-C ends it early, with a Gap; the
/// runs that it cuts short are dropped, not counted as failures.
[[nodiscard]] std::vector<Gap> repeat(const Job& job, process::Suite& suite, history::Store& store);

}  // namespace opvet::stress
