#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/benchmarks/reading.hpp"
#include "opvet/report.hpp"
#include "perf/advice.hpp"
#include "perf/baseline.hpp"

namespace opvet::perf {

/// What the result files of one call say about one benchmark.
struct Result {
  std::string subject;  ///< Its name, after its machine's if the files name several.
  std::string unit;
  std::vector<double> values;  ///< One for each file that holds a usable one.
  std::string skipped;         ///< Why the tool did not run it.
  bool invalid = false;

  /// Adds its values as accepted runs. A series without a level starts afresh.
  void add_to(Series& series, const Baseline& baseline) const;
};

using Results = std::map<std::string, Result>;

/// The result files of one call, without what the baseline says to skip.
struct Run {
  std::map<std::string, Results> machines;
  std::vector<Finding> invalid;  ///< While there is one, nothing may be stored.
};

/// Every reading must have its class of machine.
[[nodiscard]] Run gather(const std::vector<Reading>& readings, const Baseline& baseline, const Advice& advice);

/// Makes a PyTorch baseline, which names no machine, the baseline of the machines of this run.
void adopt(Baseline& baseline, const Run& run);

/// Adds an invalid finding for each result whose unit is not its baseline's.
void check_units(Run& run, const Baseline& baseline, const Advice& advice);

}  // namespace opvet::perf
