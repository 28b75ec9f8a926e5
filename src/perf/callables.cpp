#include "perf/callables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "cuda/timer.hpp"
#include "formats/benchmarks/units.hpp"
#include "opvet/machine.hpp"
#include "perf/margins.hpp"
#include "perf/race.hpp"
#include "perf/ratio.hpp"
#include "perf/same_results.hpp"
#include "report/findings.hpp"
#include "support/progress.hpp"
#include "support/stopwatch.hpp"
#include "tensor/convert.hpp"

namespace opvet {
namespace perf {
namespace {

constexpr double warm_up_seconds = 0.02;

/// Long enough to hide the cost of reading the clock, and short enough that most samples escape interruption.
constexpr double shortest_sample = 200e-6;

class Sampler {
 public:
  Sampler(const std::function<double()>& clock, const SpeedOptions& options) : clock_(clock), sync_(options.sync) {
    if (options.stream) device_.emplace(*options.stream);
  }

  [[nodiscard]] double time(const detail::Timed& code, std::int64_t calls) const {
    if (device_) return std::max(device_->time([&] { code.repeat(calls); }), 1e-9);
    if (sync_) sync_();
    const double start = clock_();
    code.repeat(calls);
    if (sync_) sync_();
    return std::max(clock_() - start, 1e-9);
  }

  /// Warms both sides up, and finds how many calls make a sample. Both get the same number, so that what a sample
  /// costs beyond its calls cannot tell them apart.
  [[nodiscard]] std::int64_t warm_up(const detail::Timed& old_code, const detail::Timed& new_code,
                                     double budget) const {
    // A second call would find the device's cache warm.
    const std::int64_t most_calls = device_ ? 1 : 1 << 24;
    const double start = clock_();
    const double overhead = std::min({time(old_code, 0), time(old_code, 0), time(old_code, 0)});
    const double wanted = std::clamp(50 * overhead, shortest_sample, 25 * shortest_sample);
    for (std::int64_t calls = 1;;) {
      const double longer = std::max(time(old_code, calls), time(new_code, calls));
      const double spent = clock_() - start;
      if (longer < wanted && calls < most_calls && spent < budget) {
        calls *= 2;
      } else if (spent >= std::min(warm_up_seconds, budget / 10)) {
        return calls;
      }
    }
  }

  /// A finding if the device's events cannot see all that this side does.
  [[nodiscard]] std::optional<Finding> unseen_work(const detail::Timed& code, std::string_view side) const {
    if (!device_ || !device_->escapes([&] { code.repeat(1); }, clock_)) return std::nullopt;
    Finding finding = invalid_finding(std::string(side), "it leaves work on another stream than the one that is timed");
    finding.notes = {{"to mend", "launch on the timed stream, or make that stream wait for the other"}};
    return finding;
  }

 private:
  const std::function<double()>& clock_;
  const std::function<void()>& sync_;
  std::optional<gpu::Timer> device_;
};

/// A finding if a side is too fast to have done anything.
std::optional<Finding> nothing_timed(const Report& report, bool shows_work) {
  if (report["ratio"].is_null() || shows_work) return std::nullopt;
  const double old_time = report["old"].number();
  const double new_time = report["new"].number();
  if (std::min(old_time, new_time) >= 1e-9 && !work_vanished(old_time, new_time)) return std::nullopt;
  return Finding{
      .kind = "nothing-timed",
      .subject = report.subject,
      .message = fmt::format("a call of the {} code takes {}, which is too fast to be doing any work",
                             new_time <= old_time ? "new" : "old", quantity_text(std::min(old_time, new_time), "s")),
      .notes = {{"likely cause", "the result is unused and was optimised away, or a device was not waited for"},
                {"to be sure",
                 "return the result or name it in outputs, so that it is compared; for a device give sync"}},
      .details = {{"ratio", report["ratio"]}, {"interval", report["interval"]}}};
}

}  // namespace

Report compare_callables(const detail::Timed& old_code, const detail::Timed& new_code, const SpeedOptions& options,
                         const std::function<double()>& clock, std::uint64_t seed) {
  require_positive(options.margin, "the margin");
  require_positive(options.budget, "the budget");
  const Sampler sampler(clock, options);
  // The first calls may compile or load something, so they come before the budget begins.
  ResultCheck results;
  if (options.check_results) {
    results = check_results(old_code, new_code, options);
  } else {
    for (const detail::Timed* code : {&old_code, &new_code}) code->repeat(1);
  }
  for (const auto& finding : {sampler.unseen_work(old_code, "old code"), sampler.unseen_work(new_code, "new code")}) {
    if (finding) results.findings.push_back(*finding);
  }
  const double start = clock();
  const std::int64_t calls = sampler.warm_up(old_code, new_code, options.budget);
  Progress progress;
  Report report = run_race({
      .entrants = {{.name = options.name.empty() ? "new code" : options.name, .margin = options.margin}},
      .measure =
          [&](Side side, const auto& /*open*/, double /*seconds_left*/) {
            return std::vector{sampler.time(side == Side::old_code ? old_code : new_code, calls) / double(calls)};
          },
      .clock = [&] { return clock() - start; },
      .budget = options.budget,
      .seed = seed,
      .budget_option = "budget=",
      .show_progress = [&](std::string_view text) { progress.show(text); },
  });
  if (auto finding = nothing_timed(report, results.shows_work)) results.findings.push_back(std::move(*finding));
  if (!results.findings.empty() && report.passed()) report.summary = "it is no slower, but that is not enough";
  report.findings.insert(report.findings.begin(), results.findings.begin(), results.findings.end());
  report.notes.insert(report.notes.end(), results.notes.begin(), results.notes.end());
  report.settle();
  return report;
}

}  // namespace perf

std::vector<detail::NamedTensor> detail::copy_result(const TensorView& result) { return {{"output", copy_of(result)}}; }

Report detail::compare_timed(const Timed& old_code, const Timed& new_code, const SpeedOptions& options) {
  Report report = perf::compare_callables(old_code, new_code, options, Stopwatch(), std::random_device()());
  if (!report.passed()) report.machine = machine_summary();
  return report;
}

}  // namespace opvet
