#include "check/trial/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "check/problem/misuse.hpp"
#include "check/trial/decoys.hpp"
#include "report/findings.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace opvet::vetting {
namespace {

/// Stops a dimension from growing before a case takes too long. What an operation allocates inside cannot be seen,
/// but attention that needs the square of a size in memory needs it in time too.
class Climb {
 public:
  [[nodiscard]] bool allows(std::int64_t size) const { return size < ceiling_; }

  /// Decides on the next rung from the last two. A device's grid ends at 65,535, which is worth more time to pass.
  void approach(std::int64_t size, bool on_device) {
    if (lower_.size == 0 || size <= upper_.size) return;
    const double power =
        std::clamp(std::log(upper_.seconds / lower_.seconds) / std::log(upper_.size / lower_.size), 1.0, 3.0);
    const double expected = upper_.seconds * std::pow(static_cast<double>(size) / upper_.size, power);
    const double affordable = power < 1.4 && (size < 16384 || on_device) ? 2 : 0.25;
    if (size > 1025 && expected > affordable) ceiling_ = std::min(ceiling_, size);
  }

  void reached(std::int64_t size, double seconds) {
    if (size < 256) return;
    if (static_cast<double>(size) > 1.5 * upper_.size) lower_ = upper_;
    upper_ = {static_cast<double>(size), std::max(seconds, 1e-6)};
  }

 private:
  struct Rung {
    double size = 0;
    double seconds = 0;
  };

  Rung lower_;
  Rung upper_;
  std::int64_t ceiling_ = INT64_MAX;
};

/// Says so when too few cases were judged for a pass to mean anything.
std::optional<Finding> lack_of_cases(std::span<const Record> records) {
  const auto status = [](const Record& record) { return record.outcome.status; };
  const std::int64_t judged = std::ranges::count(records, Outcome::judged, status);
  const std::int64_t skipped = std::ranges::count(records, Outcome::skipped, status);
  if (judged == 0 && skipped == 0) {
    return weak_finding("", "no case ran", "loosen `sizes` or `where`, or give exact `cases`");
  }
  if (skipped <= judged) return std::nullopt;
  // Messages mostly differ in the sizes that they quote.
  std::map<std::string, std::vector<const Outcome*>> by_reason;
  for (const Record& record : records) {
    std::string reason = record.outcome.reason;
    std::erase_if(reason, [](char letter) { return letter >= '0' && letter <= '9'; });
    if (status(record) == Outcome::skipped) by_reason[reason].push_back(&record.outcome);
  }
  const auto& commonest =
      std::ranges::max_element(by_reason, {}, [](const auto& entry) { return entry.second.size(); })->second;
  require(judged > 0 || !commonest.front()->misfit, "{}", commonest.front()->reason);
  const char* const remedy =
      judged == 0 ? "let the reference take float64; one written with PyTorch needs framework=\"torch\""
                  : "rule such cases out with `sizes`, `where` or `args`, or let the reference take float64";
  return weak_finding("",
                      fmt::format("{} of {} were skipped; in {} of them {}", skipped,
                                  count_of(judged + skipped, "case"), commonest.size(), commonest.front()->reason),
                      remedy);
}

void run_plan(Workbench& bench, std::size_t build, Sweep& sweep, Progress& progress) {
  const std::vector<PlannedCase>& plan = bench.plans[build];
  const std::string_view dtype = name(bench.problem.builds[build].dtype);
  const std::size_t first = sweep.records.size();
  std::vector<Climb> climbs(bench.problem.dimensions.size());
  Decoys decoys(bench);
  TrialOptions options{.largest_share = 0,
                       .on_pass = [&](Oracle& oracle, const auto& judgements) { decoys.observe(oracle, judgements); }};
  for (const PlannedCase& planned : plan) {
    const Case& what = planned.what;
    const std::vector<std::int64_t>& sizes = what.point.sizes;
    if (planned.climbs) climbs[*planned.climbs].approach(sizes[*planned.climbs], bench.problem.device.has_value());
    const bool affordable = std::ranges::equal(climbs, sizes, &Climb::allows);
    if (!affordable && what.listed == 0) continue;
    progress.show(fmt::format("checking {} {}: case {} of {}", bench.problem.options.name, dtype,
                              &planned - plan.data() + 1, plan.size()));
    sweep.records.push_back({what, bench.run(what, options)});
    // A kernel that declines the layout still owes the size and the values.
    if (sweep.records.back().outcome.status == Outcome::declined && !what.has_plain_layout()) {
      sweep.records.push_back({what.with_plain_layout(), bench.run(what.with_plain_layout(), options)});
      // Then it was not the layout that it declined.
      if (sweep.records.back().outcome.status == Outcome::declined ||
          sweep.records.back().outcome.fault({.kind = "raised"})) {
        sweep.records.erase(sweep.records.end() - 2);
      }
    }
    const Outcome& outcome = sweep.records.back().outcome;
    options.largest_share = std::max(options.largest_share, 1.05 * outcome.used);
    if (planned.climbs && outcome.seconds > 0) climbs[*planned.climbs].reached(sizes[*planned.climbs], outcome.seconds);
  }

  const std::span<const Record> records = std::span(sweep.records).subspan(first);
  std::vector<Finding> weaknesses;
  if (std::optional<Finding> lack = lack_of_cases(records)) {
    weaknesses = {*lack};
  } else if (std::ranges::all_of(records, [](const Record& record) { return record.outcome.faults.empty(); })) {
    weaknesses = decoys.weaknesses();
  }
  for (Finding& weakness : weaknesses) {
    weakness.details.push_back({"dtype", dtype});
    if (bench.problem.builds.size() > 1) weakness.message = fmt::format("in {}, {}", dtype, weakness.message);
    sweep.weaknesses.push_back(std::move(weakness));
  }
}

}  // namespace

Sweep run_sweep(Workbench& bench) {
  Sweep sweep;
  Progress progress;
  for (std::size_t build = 0; build < bench.plans.size(); ++build) run_plan(bench, build, sweep, progress);
  return sweep;
}

Sweep run_alone(Workbench& bench, const Case& of) {
  Sweep sweep{{{of, bench.run(of)}}};
  // A race does not show in every call.
  for (int i = 0; i < 8 && sweep.records[0].outcome.faults.empty(); ++i) sweep.records[0].outcome = bench.run(of);
  if (std::optional<Finding> lack = lack_of_cases(sweep.records)) sweep.weaknesses.push_back(*lack);
  return sweep;
}

}  // namespace opvet::vetting
