#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "history/store.hpp"
#include "stress/job.hpp"

namespace opvet::stress {

struct Cluster {
  int tasks = 0;
  std::vector<std::string> sbatch_options;
  std::filesystem::path program;  ///< The opvet command, as the nodes reach it.
  std::filesystem::path folder;   ///< Where the tasks leave their results. Removed unless one of them is lost.
};

/// Divides the job among the tasks of a Slurm job array, waits, and stores what they recorded. Each task that made
/// too few runs is a Gap. Ctrl-C cancels the array. Throws InputError when Slurm refuses the job.
[[nodiscard]] std::vector<Gap> run_on_slurm(const Job& job, const Cluster& cluster, history::Store& store);

}  // namespace opvet::stress
