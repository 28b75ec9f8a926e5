#pragma once

#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "check/oracle/oracle.hpp"
#include "check/rig/rig.hpp"

namespace opvet::vetting {

/// What came of one case.
struct Outcome {
  enum Status {
    judged,
    skipped,       ///< The reference refused it.
    declined,      ///< The kernel raised cleanly, on something unusual.
    inapplicable,  ///< Its inputs cannot be made.
  };

  Status status = judged;
  std::string reason;
  bool misfit = false;  ///< Skipped because the reference does not match the signature.
  std::vector<Finding> faults;
  double used = 0;     ///< The largest share of the tolerance.
  int alignment = 64;  ///< Of the worst aligned operand.
  double seconds = 0;  ///< Processor time for one call of the kernel and one of the reference.
  std::vector<std::pair<std::string, Tensor>> tensors;  ///< With `in_full`: the inputs, and the outputs of both.

  [[nodiscard]] const Finding* fault(const Finding& like) const;
};

struct TrialOptions {
  const Assumptions* assumed = nullptr;  ///< Null: the user's.
  bool in_full = false;                  ///< Spend time on describing faults.
  double largest_share = 1;              ///< Of the tolerance so far. A smaller one need not be measured exactly.
  std::function<void(Oracle&, const std::vector<Judgement>&)> on_pass;
};

/// Runs cases of one problem. It holds what they share.
class Workbench {
 public:
  Workbench(const Problem& problem, std::uint64_t seed);

  [[nodiscard]] Outcome run(const Case& of, const TrialOptions& options = {});

  /// Absent when the case does not apply. Throws Raised.
  [[nodiscard]] std::optional<Inputs> inputs_of(const Case& of, InputOptions options = {});

  const Problem& problem;
  std::vector<std::vector<PlannedCase>> plans;  ///< One for each dtype.
  std::vector<Elementwise> elementwise;
  std::vector<std::vector<DType>> output_dtypes;  ///< Empty until the reference has shown them.
  ArenaPool pool;
  Watchdog watchdog;

  // Only on a device, where an error can end the check at any time.
  std::optional<Case> running;
  std::vector<std::pair<Case, Finding>> first_faults;  ///< One of each kind and subject.
  std::int64_t side_stream_runs = 0;

 private:
  [[nodiscard]] Outcome attempt(const Case& of, const TrialOptions& options);
};

}  // namespace opvet::vetting
