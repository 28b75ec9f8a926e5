#include "perf/race.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "formats/benchmarks/units.hpp"
#include "perf/figures.hpp"
#include "perf/noise.hpp"
#include "perf/pairs.hpp"
#include "report/findings.hpp"
#include "support/text.hpp"

namespace opvet::perf {
namespace {

using Answer = Pairs::Answer;

/// Quick code is timed for this long before it passes, so that its rare slow calls get a chance to show.
constexpr double shortest_pass = 0.1;

struct Lane {
  const Entrant* entrant;
  Pairs pairs;
  Answer answer = Answer::unknown;

  [[nodiscard]] Ratio ratio() const { return answer == Answer::slower_in_total ? pairs.total_ratio() : pairs.ratio(); }

  /// Turns a value into a cost, of which more is slower, and back.
  [[nodiscard]] double flip(double value) const { return entrant->higher_is_better ? 1 / value : value; }
  [[nodiscard]] double old_value() const { return flip(pairs.typical_old_cost()); }
  [[nodiscard]] double new_value() const { return flip(pairs.typical_old_cost() * pairs.ratio().estimate); }
};

class Runner {
 public:
  explicit Runner(const Race& race) : race_(race), open_(race.entrants.size()), random_(race.seed) {
    std::iota(open_.begin(), open_.end(), 0);
    for (const Entrant& entrant : race.entrants) {
      lanes.push_back({&entrant, Pairs(entrant.margin, false_alarm_budget / double(open_.size()))});
    }
  }

  void run() {
    const double start = race_.clock();
    // Looking costs a sort, so the looks thin out as the pairs pile up.
    for (std::size_t next_look = 1; !open_.empty() && time_pair();) {
      if (++rounds < next_look) continue;
      next_look = rounds + 1 + rounds / 32;
      look(race_.clock() - start >= shortest_pass);
      if (race_.show_progress && !open_.empty()) race_.show_progress(progress());
    }
    look(true);
    round_seconds = rounds > 0 ? (race_.clock() - start) / double(rounds) : 2 * race_.budget;
  }

  std::vector<Lane> lanes;
  std::size_t rounds = 0;
  double round_seconds = 0;

 private:
  std::optional<std::vector<double>> measure(Side side) {
    const double left = race_.budget - race_.clock();
    return left > 0 ? race_.measure(side, open_, left) : std::nullopt;
  }

  bool time_pair() {
    const bool old_first = (random_() & 1) != 0;
    auto olds = measure(old_first ? Side::old_code : Side::new_code);
    auto news = olds ? measure(old_first ? Side::new_code : Side::old_code) : std::nullopt;
    if (!news) return false;
    if (!old_first) std::swap(olds, news);
    for (std::size_t i = 0; i < open_.size(); ++i) {
      Lane& lane = lanes[open_[i]];
      lane.pairs.add(lane.flip(olds->at(i)), lane.flip(news->at(i)));
    }
    return true;
  }

  void look(bool may_pass) {
    std::erase_if(open_, [&](std::size_t index) {
      const Answer answer = lanes[index].pairs.answer();
      if (may_pass || answer != Answer::not_slower) lanes[index].answer = answer;
      return lanes[index].answer != Answer::unknown;
    });
  }

  [[nodiscard]] std::string progress() const {
    const Lane& lane = lanes[open_.front()];
    return fmt::format("{:.0f} of {:g} s, {}, {} of {} undecided: ratio {} for {}", race_.clock(), race_.budget,
                       count_of(std::int64_t(rounds), "pair"), open_.size(), lanes.size(), to_string(lane.ratio()),
                       lane.entrant->name);
  }

  const Race& race_;
  std::vector<std::size_t> open_;
  std::mt19937_64 random_;
};

Details details_of(const Lane& lane) {
  const bool timed = lane.pairs.size() > 0;
  Details details = {{"ratio", {}}, {"interval", {}}};
  if (timed) details = to_details(lane.ratio());
  details.insert(details.end(), {{"old", timed ? Value(lane.old_value()) : Value()},
                                 {"new", timed ? Value(lane.new_value()) : Value()},
                                 {"unit", lane.entrant->unit},
                                 {"margin", lane.pairs.margin()},
                                 {"pairs", lane.pairs.size()}});
  return details;
}

std::vector<Note> notes_of(const Lane& lane) {
  if (lane.pairs.size() == 0) return {};
  return {{"ratio", fmt::format("{}, from {}", to_string(lane.ratio()), count_of(std::ssize(lane.pairs), "pair"))},
          {"typically", fmt::format("{} before, {} now", quantity_text(lane.old_value(), lane.entrant->unit),
                                    quantity_text(lane.new_value(), lane.entrant->unit))}};
}

Finding slower(const Lane& lane) {
  std::string message = change_text(lane.ratio().estimate);
  if (lane.answer == Answer::slower_in_total) message += " in total, because some of its calls take far longer";
  return {"slower", lane.entrant->name, message, Verdict::fail, notes_of(lane), details_of(lane)};
}

Finding out_of_time(const Lane& lane, const Race& race, double round_seconds) {
  const double needed = std::ceil(std::max(lane.pairs.pairs_needed() * round_seconds * 1.2, 1.5 * race.budget));
  Finding finding = {"unresolved", lane.entrant->name, "", Verdict::inconclusive, notes_of(lane), details_of(lane)};
  finding.message = fmt::format(
      "the budget of {:g} s ran out before a slowdown of {} was shown or ruled out; it needs {} {:.0f} s", race.budget,
      percent_text(lane.pairs.margin()), lane.pairs.size() == 0 ? "at least" : "about", needed);
  finding.notes.push_back(
      {"to resolve it", fmt::format("pass {}{:.0f}, or a wider margin", race.budget_option, needed)});
  finding.details.push_back({"seconds_needed", needed});
  return finding;
}

void describe_one(const Lane& lane, Report& report) {
  report.details = details_of(lane);
  if (lane.answer != Answer::not_slower) return;
  const Ratio ratio = lane.ratio();
  report.summary = ratio.high < 1 ? change_text(ratio.estimate)
                                  : "any slowdown is under the margin of " + percent_text(lane.pairs.margin());
  report.notes = notes_of(lane);
}

void describe_many(const std::vector<Lane>& lanes, Report& report) {
  constexpr std::size_t listed = 50;
  report.summary = fmt::format("{} of {} shown to be within the margin", lanes.size() - report.findings.size(),
                               count_of(std::ssize(lanes), "benchmark"));
  std::string table;
  for (const Lane& lane : lanes) {
    if (lane.answer == Answer::not_slower)
      table += fmt::format("{}  {}\n", to_string(lane.ratio()), lane.entrant->name);
  }
  if (!table.empty() && lanes.size() <= listed) report.notes.push_back({"ratios", std::string(trim(table))});
}

}  // namespace

Report run_race(const Race& race) {
  Runner runner(race);
  runner.run();
  Report report;
  Value::List rows;
  std::vector<Timing> timings;
  for (const Lane& lane : runner.lanes) {
    if (lane.answer == Answer::unknown) {
      report.findings.push_back(out_of_time(lane, race, runner.round_seconds));
    } else if (lane.answer != Answer::not_slower) {
      report.findings.push_back(slower(lane));
    }
    Details row = details_of(lane);
    row.insert(row.begin(), {"name", lane.entrant->name});
    rows.emplace_back(std::move(row));
    if (lane.pairs.size() == 0) continue;
    const Entrant& entrant = *lane.entrant;
    timings.push_back(
        {entrant.name, lane.ratio(), 1 + entrant.margin, lane.old_value(), lane.new_value(), entrant.unit});
  }
  report.figures = draw_timings(timings, report.findings);
  if (runner.lanes.size() == 1) {
    report.subject = race.entrants[0].name;
    describe_one(runner.lanes[0], report);
  } else {
    describe_many(runner.lanes, report);
  }
  report.details.insert(report.details.end(), {{"seconds", race.clock()}, {"benchmarks", std::move(rows)}});
  if (!runner.lanes.empty()) settle_worst_first(report);
  return report;
}

}  // namespace opvet::perf
