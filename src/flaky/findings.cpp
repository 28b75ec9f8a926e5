#include "flaky/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "flaky/figures.hpp"
#include "stats/wording.hpp"
#include "support/text.hpp"

namespace opvet::flaky {
namespace {

struct LeverWords {
  const char* name;
  const char* cause;
};

LeverWords words_for(Lever lever) {
  constexpr std::array<LeverWords, all_levers.size()> words = {{{"order", "order"},
                                                                {"second run", "order"},
                                                                {"heap", "uninitialized"},
                                                                {"thread count", "threads"},
                                                                {"cores", "threads"},
                                                                {"load", "threads"},
                                                                {"instruction set", "instruction-set"},
                                                                {"random seed", "randomness"},
                                                                {"hash seed", "hash-seed"},
                                                                {"CUDA launches", "threads"},
                                                                {"CUDA memory cache", "uninitialized"}}};
  return words.at(static_cast<int>(lever));
}

std::vector<std::string> names_of(const Traits& traits, const std::vector<Test>& tests) {
  std::vector<std::string> names;
  names.reserve(tests.size());
  for (const Test test : tests) names.push_back(traits.tests[test]);
  return names;
}

std::string listed(const Traits& traits, const std::vector<Test>& tests) {
  if (tests.size() > 3) return count_of(std::ssize(tests), "other test");
  return fmt::format("{}", fmt::join(names_of(traits, tests), " and "));
}

/// "after test_b, on a poisoned heap". The base's hash seed is told only when asked for.
std::string describe(const Lab& lab, Test victim, const Conditions& conditions, bool with_hash_seed = false) {
  constexpr std::array heaps = {"", "on a zeroed heap", "on a heap poisoned with 0x7f", "on a heap poisoned with 0xfe"};
  std::vector<Test> others = conditions.tests;
  std::erase(others, victim);
  const char* relation = lab.traits.ordering == Ordering::none ? "with " : "after ";
  std::vector<std::string> parts = {others.empty() ? "alone" : relation + listed(lab.traits, others)};
  if (conditions.twice) parts.emplace_back("on its second run");
  if (conditions.heap != Heap::natural) parts.emplace_back(heaps.at(static_cast<int>(conditions.heap)));
  if (conditions.threads) parts.push_back(lab.traits.threads[*conditions.threads].phrase);
  if (conditions.isa) parts.push_back(lab.traits.isas[*conditions.isa].phrase);
  if (conditions.seed && !conditions.shuffled) parts.push_back(fmt::format("with seed {}", *conditions.seed));
  if (conditions.hash_seed && (with_hash_seed || lab.moved(Lever::hash_seed, conditions))) {
    parts.push_back(fmt::format("with PYTHONHASHSEED={}", *conditions.hash_seed));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string headline(const Traits& traits, const Diagnosis& diagnosis) {
  const Conditions& on = diagnosis.contrast.on;
  switch (diagnosis.lever) {
    case Lever::order:
      if (diagnosis.effect == Effect::mends) return "needs " + listed(traits, diagnosis.culprits) + " to run before it";
      return "fails when it runs after " + listed(traits, diagnosis.culprits);
    case Lever::second_run:
      return "breaks its own second run in one process";
    case Lever::heap:
      return "depends on heap memory that was never written, or was freed";
    case Lever::instruction_set:
      return "depends on the instruction set";
    case Lever::seed:
      return fmt::format("depends on random numbers that it does not seed; seed {} fails", *on.seed);
    case Lever::hash_seed:
      return fmt::format("depends on the order of hashes; PYTHONHASHSEED={} fails", *on.hash_seed);
    case Lever::cuda_launches:
      return "depends on whether CUDA launches block, as when two streams are not ordered";
    case Lever::cuda_cache:
      return "depends on PyTorch's cache of device memory, as when it reads what it never wrote";
    default:
      return fmt::format("its failure rate follows the {}", words_for(diagnosis.lever).name);
  }
}

Details counts(Tally runs, std::string conditions) {
  return {{"failures", runs.failures}, {"runs", runs.trials}, {"conditions", std::move(conditions)}};
}

void add_diagnosis(const Lab& lab, Test test, const Diagnosis& diagnosis, Finding& finding) {
  const Contrast& contrast = diagnosis.contrast;
  const std::string on = describe(lab, test, contrast.on, diagnosis.lever == Lever::hash_seed);
  Conditions other_side = contrast.off;
  if (contrast.on.shuffled) other_side.seed.reset();  // It only stands for the order.
  const std::string off = describe(lab, test, other_side, diagnosis.lever == Lever::hash_seed);
  finding.kind = words_for(diagnosis.lever).cause;
  finding.message = headline(lab.traits, diagnosis);
  finding.notes = {{"failed", fmt::format("{} {}\n{} {}", share_of_runs(contrast.on_runs), on,
                                          share_of_runs(contrast.off_runs), off)}};
  finding.details.push_back({"on", counts(contrast.on_runs, on)});
  finding.details.push_back({"off", counts(contrast.off_runs, off)});
  if (diagnosis.lever == Lever::order) finding.details.push_back({"needs_culprits", diagnosis.effect == Effect::mends});
  if (diagnosis.lever == Lever::seed) finding.details.push_back({"seed", contrast.on.seed});
  if (diagnosis.lever == Lever::hash_seed) finding.details.push_back({"seed", contrast.on.hash_seed});
  if (!diagnosis.minimal) {
    finding.notes.push_back({"unfinished", "the budget ran out; fewer of these tests may be enough"});
  } else if (diagnosis.culprits.size() > 3) {
    finding.notes.push_back({"culprits", fmt::format("{}", fmt::join(names_of(lab.traits, diagnosis.culprits), "\n"))});
  }
  if (diagnosis.lever == Lever::thread_count && contrast.on_runs.passes() == 0) {
    finding.notes.push_back(
        {"hint", "a failure this steady may come from how the work is split or summed, not from a race"});
  }
}

void add_lack_of_cause(const Lab& lab, const Conclusion& conclusion, Finding& finding) {
  const Record& record = lab.records[conclusion.test];
  const bool always = conclusion.surveyed && record.total.passes() == 0;
  finding.kind = always ? "always" : "unexplained";
  finding.message = always ? fmt::format("failed in all {}, whatever was changed: it is broken, not flaky",
                                         count_of(record.total.trials, "run"))
                           : fmt::format("failed in {}, and {}", share_of_runs(record.total),
                                         conclusion.surveyed ? "no lever moved it"
                                                             : "the search found no cause in the runs that it had");
  if (!always) {
    finding.notes.push_back({"rate", rate_with_interval(record.total)});
    finding.notes.push_back(
        {"failed", share_of_runs(conclusion.failing_runs) + " " + describe(lab, conclusion.test, *conclusion.failing)});
  }
  if (record.total.passes() > 0 && record.streak >= 50 && record.streak == record.total.failures) {
    finding.notes.push_back(
        {"hint", "it passed until it first failed, and never since: a run may have left a file behind"});
  }
  finding.details.push_back({"rate", record.total.rate()});
  const stats::Interval interval = stats::rate_interval(record.total);
  finding.details.push_back({"interval", std::vector{interval.low, interval.high}});
  std::map<Lever, Tally> tried;
  for (const Lever lever : conclusion.ruled_out) tried[lever] = record[lever];
  add_levers(lab, tried, "ruled out", finding.notes, finding.details);
}

}  // namespace

std::string_view name(Lever lever) { return words_for(lever).name; }

Finding finding_for(const Lab& lab, const Conclusion& conclusion) {
  const std::vector<Test> culprits = conclusion.diagnosis ? conclusion.diagnosis->culprits : std::vector<Test>();
  Finding finding{.subject = lab.traits.tests[conclusion.test],
                  .details = {{"culprits", names_of(lab.traits, culprits)}}};
  if (conclusion.diagnosis) {
    add_diagnosis(lab, conclusion.test, *conclusion.diagnosis, finding);
  } else {
    add_lack_of_cause(lab, conclusion, finding);
  }
  add_reproduction(finding, conclusion.message, conclusion.replay);
  finding.figures = draw_experiments(finding, lab.records[conclusion.test]);
  return finding;
}

void add_reproduction(Finding& finding, std::string_view message, const std::optional<Replay>& replay) {
  std::vector<std::string_view> lines = split(trim(message), '\n');
  lines.resize(std::min<std::size_t>(lines.size(), 6));
  for (std::string_view& line : lines) line = line.substr(0, 200);
  if (!lines[0].empty()) finding.notes.push_back({"error", fmt::format("{}", fmt::join(lines, "\n"))});
  finding.details.push_back({"error", message});
  finding.details.push_back({"replay_failed", replay && replay->reproduced});
  if (replay) finding.replay = replay->command;
  if (replay && !replay->reproduced)
    finding.notes.push_back({"caution", "the replay was run, and did not show the failure in the time that it had"});
}

void add_levers(const Lab& lab, const std::map<Lever, Tally>& tried, const std::string& label, std::vector<Note>& notes,
                Details& details) {
  std::vector<std::string> tested, tested_rows, untested, untested_rows, unreached;
  for (const Lever lever : all_levers) {
    if (is_cuda(lever) && std::ranges::count(lab.traits.threads, lever, &Setting::lever) == 0) continue;
    const std::string name = words_for(lever).name;
    const Tally runs = tried.contains(lever) ? tried.at(lever) : Tally();
    const std::string doubt = lab.runner.doubt(lever);
    (doubt.empty() && runs.trials > 0 ? tested : untested).push_back(name);
    if (!doubt.empty()) {
      untested_rows.push_back(fmt::format("{}: {}", name, doubt));
    } else if (runs.trials == 0) {
      unreached.push_back(name);
    } else {
      tested_rows.push_back(fmt::format(
          "{} ({})", name, runs.failures > 0 ? share_of_runs(runs) + " failed" : count_of(runs.trials, "run")));
    }
  }
  if (!unreached.empty()) untested_rows.push_back(fmt::format("{}: too few runs", fmt::join(unreached, ", ")));
  if (!tested.empty()) notes.push_back({label, fmt::format("{}", fmt::join(tested_rows, "\n"))});
  if (!untested.empty()) notes.push_back({"not tested", fmt::format("{}", fmt::join(untested_rows, "\n"))});
  std::string key = label;
  std::ranges::replace(key, ' ', '_');
  details.push_back({key, tested});
  details.push_back({"not_tested", untested});
}

}  // namespace opvet::flaky
