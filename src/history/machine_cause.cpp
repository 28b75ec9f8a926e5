#include "history/machine_cause.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace opvet::history {

struct MachineSearch::Division {
  int group;
  bool outside;  ///< Whether the suspects are those outside the group.
  Contrast contrast;
};

namespace {

/// Some of a test's runs.
struct Share {
  stats::Tally tally;
  std::uint64_t mark = 0;

  void add(const Share& other) {
    tally += other.tally;
    mark += other.mark;
  }
};

/// The failing host types may share no trait. Once the machine is known to matter, their own rates can name them.
void widen_by_rates(MachineCause& cause, const std::map<int, stats::Tally>& types) {
  std::vector<std::pair<int, stats::Tally>> ranked(types.begin(), types.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& type) { return type.second.rate(); });
  Contrast contrast{.rest = cause.contrast.suspect + cause.contrast.rest};
  // Free choice among the types fits noise too, by up to log 2 a type.
  double bar = cause.contrast.fit() + std::max(close_fit, std::log(2) * static_cast<double>(ranked.size()));
  std::size_t best = 0;
  for (std::size_t count = 1; count < ranked.size(); ++count) {
    contrast = {contrast.suspect + ranked[count - 1].second, contrast.rest - ranked[count - 1].second};
    if (contrast.fit() <= bar) continue;
    bar = contrast.fit();
    best = count;
    cause = {.p = cause.p, .contrast = contrast};
  }
  for (std::size_t i = 0; best > 0 && i < ranked.size(); ++i) {
    (i < best ? cause.parties.suspects : cause.parties.cleared).insert(ranked[i].first);
  }
}

}  // namespace

MachineSearch::MachineSearch(const History& history)
    : history_(history), groups_(machine_groups(history.machines)), groups_of_(history.machines.size()) {
  for (int group = 0; group < std::ssize(groups_); ++group) {
    for (const int machine : groups_[group].members) groups_of_[machine].push_back(group);
  }
}

std::vector<MachineSearch::Division> MachineSearch::divisions(std::span<const Outcome> outcomes) const {
  std::unordered_map<int, Share> types, shares;
  for (const Outcome& outcome : outcomes) {
    const History::Run& run = history_.runs[outcome.run];
    if (run.machine == History::unknown || !outcome.ran()) continue;
    const Share share{outcome.tally(), mark_of(outcome.run)};
    types[run.machine].add(share);
    if (run.host != History::unknown) shares[static_cast<int>(groups_.size()) + run.host].add(share);
  }
  for (const auto& [machine, share] : types) {
    for (const int group : groups_of_[machine]) shares[group].add(share);
  }
  // Groups that divide this test's runs alike are one hypothesis, which a host type claims before a host.
  std::vector<std::pair<int, Share>> ordered(shares.begin(), shares.end());
  std::ranges::sort(ordered, {}, &std::pair<int, Share>::first);
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  std::vector<Division> out;
  for (const auto& [group, share] : ordered) {
    const Share& all = shares.at(group < std::ssize(groups_) ? groups_[group].among : 0);
    const std::uint64_t others = all.mark - share.mark;
    if (others == 0 || !seen.insert(std::minmax(share.mark, others)).second) continue;
    out.push_back({group, false, {share.tally, all.tally - share.tally}});
    out.push_back({group, true, {all.tally - share.tally, share.tally}});
  }
  return out;
}

Parties MachineSearch::parties(const Division& division, std::span<const Outcome> outcomes) const {
  const int host = division.group - static_cast<int>(groups_.size());
  Parties parties;
  for (const Outcome& outcome : outcomes) {
    const History::Run& run = history_.runs[outcome.run];
    if (run.machine == History::unknown || !outcome.ran()) continue;
    const auto is_in = [&](int group) { return std::ranges::binary_search(groups_[group].members, run.machine); };
    if (host < 0 && !is_in(groups_[division.group].among)) continue;
    const bool inside = host >= 0 ? run.host == host : is_in(division.group);
    (inside != division.outside ? parties.suspects : parties.cleared).insert(host >= 0 ? run.host : run.machine);
  }
  return parties;
}

std::optional<MachineCause> MachineSearch::find(std::span<const Outcome> outcomes) const {
  const std::vector<Division> tried = divisions(outcomes);
  const Division* best = nullptr;
  double p = 1;
  for (const Division& division : tried) {
    if (const double own = division.contrast.p_below(p); own < p) {
      p = own;
      best = &division;
    }
  }
  if (best == nullptr) return {};
  const auto chances = std::ranges::count_if(tried, [&](const Division& d) { return d.contrast.could_reach(p); });
  // Past the range of doubles every p is 0, and only the fit still tells divisions apart.
  for (const Division& division : tried) {
    const Contrast& own = division.contrast;
    if (p == 0 && own.suspect.rate() > own.rest.rate() && own.fit() > best->contrast.fit()) best = &division;
  }
  MachineCause cause{.p = std::min(1.0, p * static_cast<double>(std::max<std::ptrdiff_t>(chances, 1))),
                     .contrast = best->contrast,
                     .by_host = best->group >= std::ssize(groups_),
                     .parties = parties(*best, outcomes)};
  if (cause.p > 0.05 || cause.contrast.is_perfect()) return cause;
  for (const Division& division : tried) {
    const Contrast& own = division.contrast;
    if (&division != best && division.group < std::ssize(groups_) && own.suspect.rate() > own.rest.rate() &&
        own.fit() > cause.contrast.fit() - close_fit) {
      cause.rivals.push_back(parties(division, outcomes));
    }
  }
  std::map<int, stats::Tally> types;
  for (const Outcome& outcome : outcomes) {
    const History::Run& run = history_.runs[outcome.run];
    if (outcome.ran() && cause.weighs(run)) types[run.machine] += outcome.tally();
  }
  widen_by_rates(cause, types);
  return cause;
}

}  // namespace opvet::history
