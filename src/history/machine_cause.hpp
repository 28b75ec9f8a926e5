#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "history/contrast.hpp"
#include "history/history.hpp"
#include "history/traits.hpp"

namespace opvet::history {

/// Host types or hosts, as indices. Those whose fingerprint is silent on what divides them are in neither set.
struct Parties {
  std::set<int> suspects, cleared;
};

/// The division of the machines that best accounts for a test's failures.
struct MachineCause {
  double p = 1;  ///< The chance of so good a division among all that were tried, if the machine did not matter.
  Contrast contrast;
  bool by_host = false;  ///< Whether the parties are hosts, rather than host types.
  Parties parties;
  std::vector<Parties> rivals;  ///< Other divisions of the host types that fit about as well.

  [[nodiscard]] int member(const History::Run& run) const { return by_host ? run.host : run.machine; }
  [[nodiscard]] bool covers(const History::Run& run) const {
    return run.machine != History::unknown && parties.suspects.contains(member(run));
  }
  [[nodiscard]] bool weighs(const History::Run& run) const {
    return covers(run) || (run.machine != History::unknown && parties.cleared.contains(member(run)));
  }
};

/// Divides runs by every feature, value and threshold of their fingerprints, by host type and by host.
class MachineSearch {
 public:
  explicit MachineSearch(const History& history);

  /// Nothing when no division has more failures on one side. Runs without a fingerprint are left out.
  [[nodiscard]] std::optional<MachineCause> find(std::span<const Outcome> outcomes) const;

 private:
  struct Division;

  [[nodiscard]] std::vector<Division> divisions(std::span<const Outcome> outcomes) const;
  [[nodiscard]] Parties parties(const Division& division, std::span<const Outcome> outcomes) const;

  const History& history_;
  std::vector<Group> groups_;                ///< Hosts are numbered on from these.
  std::vector<std::vector<int>> groups_of_;  ///< For each host type.
};

}  // namespace opvet::history
