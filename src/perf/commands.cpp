#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>

#include "formats/benchmarks/units.hpp"
#include "opvet/machine.hpp"
#include "opvet/speed.hpp"
#include "perf/margins.hpp"
#include "perf/program.hpp"
#include "perf/race.hpp"
#include "report/findings.hpp"
#include "support/input_error.hpp"
#include "support/progress.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace opvet {
namespace perf {
namespace {

using Readings = std::map<std::string, Reading>;

class Contest {
 public:
  Contest(const std::string& old_command, const std::string& new_command, const CommandSpeedOptions& options)
      : options_(options), old_(old_command, options.metric), new_(new_command, options.metric) {}

  Report run() {
    Race race = {.measure = [this](Side side, const auto& open, double left) { return measure(side, open, left); },
                 .clock = Stopwatch(),
                 .budget = options_.budget,
                 .seed = std::random_device()(),
                 .budget_option = "--budget ",
                 .show_progress = [this](std::string_view text) { progress_.show(text); }};
    const auto olds = warm_up(old_, race);
    const auto news = olds ? warm_up(new_, race) : std::nullopt;
    // If the warm-up took the whole budget, the race is over at once, and says so.
    race.entrants = {{new_.line(), options_.margin}};
    if (news) race.entrants = enter(*olds, *news);
    Report report = run_race(race);
    if (race.entrants.size() != 1) report.subject = new_.line();
    if (report.passed() && !one_sided_.empty()) report.summary += ", but not all could be compared";
    report.findings.insert(report.findings.end(), one_sided_.begin(), one_sided_.end());
    settle_worst_first(report);
    return report;
  }

 private:
  [[nodiscard]] static Note how_to_skip(const std::string& name) {
    return {"to leave it out", "add --skip=" + shell_quote(name)};
  }

  /// The usable readings by name. Throws InvalidRun if one that is not skipped has a problem.
  [[nodiscard]] Readings checked(const std::vector<Reading>& readings, const Program& program) const {
    Readings usable;
    InvalidRun invalid;
    for (const Reading& reading : readings) {
      const bool whole = program.kind() == Program::Kind::plain;
      if (!whole && matches_any(options_.skip, reading.name)) continue;
      if (reading.usable()) usable[whole ? new_.line() : reading.name] = reading;
      if (reading.problem.empty()) continue;
      Finding& finding =
          invalid.findings.emplace_back(invalid_finding(whole ? program.line() : reading.name, reading.problem));
      if (!whole) finding.notes = {{"command", program.line()}, how_to_skip(reading.name)};
    }
    if (!invalid.findings.empty()) throw std::move(invalid);
    return usable;
  }

  std::optional<Readings> warm_up(Program& program, const Race& race) {
    if (options_.on_round) options_.on_round();
    progress_.show("warming up " + program.line());
    const auto readings = program.first_run(options_.whole, race.budget - race.clock());
    return readings ? std::optional(checked(*readings, program)) : std::nullopt;
  }

  std::vector<Entrant> enter(const Readings& olds, const Readings& news) {
    if (old_.kind() != new_.kind()) {
      throw InputError(new_.line(), "is not the same kind of suite as the old command; --whole times both as they are");
    }
    if (olds.empty() && news.empty()) throw InputError(new_.line(), "has nothing to compare: all is skipped");
    std::vector<Entrant> entrants;
    for (const auto& [name, reading] : olds) {
      if (news.contains(name)) {
        names_.push_back(name);
        entrants.push_back({name, margin_for(options_.margins, name).value_or(options_.margin), reading.unit,
                            options_.higher_is_better || more_is_better(reading.unit, options_.metric)});
      } else {
        one_sided_.push_back({"missing",
                              name,
                              "the old suite has it, but the new one gave no result for it",
                              Verdict::invalid,
                              {how_to_skip(name)}});
      }
    }
    for (const auto& [name, reading] : news) {
      if (olds.contains(name)) continue;
      one_sided_.push_back(
          {"no-baseline", name, "the old suite does not have it", Verdict::inconclusive, {how_to_skip(name)}});
    }
    if (!names_.empty()) check_margins(options_.margins, names_);
    return entrants;
  }

  std::optional<std::vector<double>> measure(Side side, const std::vector<std::size_t>& open, double seconds_left) {
    if (options_.on_round) options_.on_round();
    Program& program = side == Side::old_code ? old_ : new_;
    std::vector<std::string> wanted(open.size());
    std::ranges::transform(open, wanted.begin(), [&](std::size_t index) { return names_[index]; });
    const auto readings = program.run(wanted, seconds_left);
    if (!readings) return std::nullopt;
    const Readings usable = checked(*readings, program);
    std::vector<double> values;
    for (const std::string& name : wanted) {
      if (!usable.contains(name)) {
        throw InvalidRun{{{"missing",
                           name,
                           "it gave a result at first, and then none",
                           Verdict::invalid,
                           {{"command", program.line()}, how_to_skip(name)}}}};
      }
      values.push_back(usable.at(name).value);
    }
    return values;
  }

  const CommandSpeedOptions& options_;
  Program old_;
  Program new_;
  std::vector<std::string> names_;  ///< Of the entrants.
  std::vector<Finding> one_sided_;
  Progress progress_;
};

}  // namespace
}  // namespace perf

Report compare_commands(const std::string& old_command, const std::string& new_command,
                        const CommandSpeedOptions& options) {
  perf::require_positive(options.margin, "the margin");
  perf::require_positive(options.budget, "the budget");
  try {
    Report report = perf::Contest(old_command, new_command, options).run();
    if (!report.passed()) report.machine = machine_summary();
    return report;
  } catch (const perf::InvalidRun& invalid) {
    return {.verdict = Verdict::invalid, .findings = invalid.findings};
  } catch (const InputError& error) {
    return invalid_report(error.subject, error.cause);
  }
}

}  // namespace opvet
