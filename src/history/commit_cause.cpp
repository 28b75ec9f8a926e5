#include "history/commit_cause.hpp"

#include <algorithm>
#include <vector>

namespace opvet::history {
namespace {

/// Of the allowance for false findings, the part spent on troubles that still last. The rest is for those that ended.
constexpr double lasting_share = 0.8;

/// A test's runs along the commits at which it ran.
struct Timeline {
  std::vector<int> commits;
  std::vector<stats::Tally> before = {{}};  ///< Of all runs before each commit, and last of all runs.

  [[nodiscard]] Contrast stretch(std::size_t begin, std::size_t end) const {
    const stats::Tally inside = before[end] - before[begin];
    return {inside, before.back() - inside};
  }
  [[nodiscard]] Contrast since(std::size_t begin) const { return stretch(begin, commits.size()); }

  [[nodiscard]] CommitCause cause(std::size_t begin, std::size_t end, double p) const {
    CommitCause cause{.p = std::min(p, 1.0), .contrast = stretch(begin, end), .first = commits[begin]};
    if (begin > 0) cause.before = commits[begin - 1];
    if (end < commits.size()) cause.fixed_by = commits[end];
    while (cause.contrast.suspect.passes() > 0 && begin > 1 &&
           stretch(begin - 1, end).fit() > cause.contrast.fit() - close_fit) {
      --begin;
    }
    cause.earliest = commits[begin];
    return cause;
  }
};

Timeline timeline_of(const History& history, std::span<const Outcome> outcomes) {
  std::vector<std::pair<int, stats::Tally>> runs;
  for (const Outcome& outcome : outcomes) {
    const int commit = history.runs[outcome.run].commit;
    if (commit != History::unknown && outcome.ran()) runs.emplace_back(commit, outcome.tally());
  }
  std::ranges::sort(runs, {}, &std::pair<int, stats::Tally>::first);
  Timeline line;
  for (const auto& [commit, tally] : runs) {
    if (line.commits.empty() || line.commits.back() != commit) {
      line.commits.push_back(commit);
      line.before.push_back(line.before.back());
    }
    line.before.back() += tally;
  }
  return line;
}

std::optional<CommitCause> lasting_trouble(const Timeline& line) {
  std::size_t best = 0;
  double p = 1;
  for (std::size_t begin = 1; begin < line.commits.size(); ++begin) {
    if (line.stretch(begin, begin + 1).suspect.failures == 0) continue;
    const Contrast contrast = line.since(begin);
    // Past the range of doubles every p is 0, and only the fit still tells commits apart.
    const double own = p > 0 ? contrast.p_below(p) : 1;
    if (own < p ||
        (p == 0 && contrast.suspect.rate() > contrast.rest.rate() && contrast.fit() > line.since(best).fit())) {
      p = std::min(p, own);
      best = begin;
    }
  }
  if (best == 0) return {};
  double chances = 0;
  for (std::size_t begin = 1; begin < line.commits.size(); ++begin) chances += line.since(begin).could_reach(p) ? 1 : 0;
  return line.cause(best, line.commits.size(), p * std::max(chances, 1.0) / lasting_share);
}

/// The stretch from the first failure to the last, which could have started at any commit.
std::optional<CommitCause> ended_trouble(const Timeline& line) {
  const auto failures = &stats::Tally::failures;
  const std::int64_t all = line.before.back().failures;
  if (all == 0) return {};
  const std::size_t begin = std::ranges::upper_bound(line.before, 0, {}, failures) - line.before.begin() - 1;
  const std::size_t end = std::ranges::lower_bound(line.before, all, {}, failures) - line.before.begin();
  const Contrast contrast = line.stretch(begin, end);
  constexpr double clearly_ended = 0.01;
  if (stats::fisher_p(contrast.suspect, line.since(end).suspect) > clearly_ended) return {};
  const double p = stats::fisher_p(contrast.suspect, contrast.rest);
  return line.cause(begin, end, p * static_cast<double>(line.commits.size()) / (1 - lasting_share));
}

}  // namespace

std::optional<CommitCause> find_commit_cause(const History& history, std::span<const Outcome> outcomes) {
  const Timeline line = timeline_of(history, outcomes);
  const auto lasting = lasting_trouble(line);
  const auto ended = ended_trouble(line);
  return ended && (!lasting || ended->p <= lasting->p) ? ended : lasting;
}

}  // namespace opvet::history
