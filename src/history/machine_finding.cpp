#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "history/findings.hpp"
#include "history/traits.hpp"
#include "machine/fingerprint.hpp"
#include "stats/wording.hpp"
#include "support/text.hpp"
#include "support/words.hpp"

namespace opvet::history {
namespace {

constexpr std::size_t shown_rows = 12;

Sides sides_of(const History& history, const Parties& types) {
  Sides sides;
  for (const int type : types.suspects) sides.failing.push_back(&history.machines[type]);
  for (const int type : types.cleared) sides.passing.push_back(&history.machines[type]);
  return sides;
}

std::string host_name(const History& history, int host) {
  return host == History::unknown ? "unnamed hosts" : "host " + history.hosts[host];
}

struct Row {
  stats::Tally tally;
  std::int64_t skips = 0;
};

/// Host types that differ only in what does not matter share a row. Failing rows come first.
void add_counts(const History& history, const Test& test, const MachineCause& cause, const Separator* leading,
                Finding& finding) {
  std::map<int, Row> members;
  for (const Outcome& outcome : test.outcomes) {
    const History::Run& run = history.runs[outcome.run];
    if (run.machine == History::unknown) continue;
    members[cause.member(run)].tally += outcome.tally();
    members[cause.member(run)].skips += outcome.ran() ? 0 : 1;
  }
  std::map<std::pair<bool, std::string>, Row> rows;
  for (const auto& [member, counts] : members) {
    const bool suspect = cause.parties.suspects.contains(member);
    std::string label = cause.by_host ? host_name(history, member) : hardware_name(history.machines[member]);
    if (leading != nullptr && !leading->is_cpu_feature && leading->name != "cpu" &&
        (suspect || cause.parties.cleared.contains(member))) {
      label += fmt::format(", {} {}", leading->name, suspect ? leading->failing : leading->passing);
    }
    rows[{!suspect, label}].tally += counts.tally;
    rows[{!suspect, label}].skips += counts.skips;
  }
  Value::List listed;
  std::vector<std::string> lines;
  for (const auto& [key, row] : rows) {
    listed.emplace_back(Details{
        {"machine", key.second}, {"runs", row.tally.trials}, {"failures", row.tally.failures}, {"skips", row.skips}});
    lines.push_back(fmt::format("{:<16} {}{}", share_of_runs(row.tally), printable(key.second),
                                row.skips > 0 ? fmt::format("; skipped in {} more", row.skips) : ""));
  }
  if (lines.size() > shown_rows) {
    lines.resize(shown_rows);
    lines.push_back(fmt::format("and {} more", rows.size() - shown_rows));
  }
  finding.notes.push_back({"failed", fmt::format("{}", fmt::join(lines, "\n"))});
  finding.details.push_back({"host_types", std::move(listed)});
}

std::string phrase(const Separator& separator) {
  if (!separator.is_cpu_feature) return fmt::format("where {} is {}", separator.name, separator.failing);
  return fmt::format("on hosts {} {}", separator.failing == "absent" ? "without" : "with", separator.name);
}

void add_separators(const std::vector<Separator>& found, Finding& finding) {
  std::vector<std::string_view> names, lacked, extra;
  Value::List listed;
  for (const Separator& separator : found) {
    names.push_back(separator.name);
    listed.emplace_back(
        Details{{"name", separator.name}, {"failing", separator.failing}, {"passing", separator.passing}});
    if (separator.is_cpu_feature) {
      (separator.failing == "absent" ? lacked : extra).push_back(separator.name);
    } else {
      finding.notes.push_back(
          {separator.name, fmt::format("{} where it fails, {} where it passes", separator.failing, separator.passing)});
    }
  }
  if (!lacked.empty()) finding.notes.push_back({"failing hosts lack", wrapped(lacked)});
  if (!extra.empty()) finding.notes.push_back({"only they have", wrapped(extra)});
  if (found.size() > 1) {
    finding.notes.push_back({"cannot tell", fmt::format("these {} features apart: all fit the runs, and {} is only the "
                                                        "most plausible",
                                                        found.size(), found.front().name)});
  }
  finding.details.push_back({"features", names});
  finding.details.push_back({"separators", std::move(listed)});
}

std::vector<Separator> all_separators(const History& history, const MachineCause& cause, std::string_view clues) {
  std::vector<Separator> found;
  if (cause.by_host) {
    const int first = *cause.parties.suspects.begin();
    const bool one = cause.parties.suspects.size() == 1 && first != History::unknown;
    found.push_back({"host", one ? history.hosts[first] : "one of " + name_suspects(history, cause), "another"});
  } else {
    found = separators(sides_of(history, cause.parties), clues);
  }
  for (const Parties& rival : cause.rivals) {
    for (Separator& separator : separators(sides_of(history, rival), clues)) {
      if (std::ranges::count(found, separator.name, &Separator::name) == 0) found.push_back(std::move(separator));
    }
  }
  return found;
}

void add_gate(const Test& test, const std::optional<std::string>& capability, Finding& finding) {
  finding.details.push_back({"requires", capability});
  if (!capability) return;
  std::string line = fmt::format("@opvet.requires(\"{}\")", *capability);
  if (test.id.find(".py::") == std::string::npos)
    line = fmt::format("OPVET_REQUIRES(\"{}\");  or  {}", *capability, line);
  finding.notes.push_back({"to skip it there", std::move(line)});
}

}  // namespace

std::string name_suspects(const History& history, const MachineCause& cause) {
  if (cause.by_host) {
    return cause.parties.suspects.size() == 1 ? host_name(history, *cause.parties.suspects.begin())
                                              : count_of(std::ssize(cause.parties.suspects), "host");
  }
  std::set<std::string> names;
  for (const int type : cause.parties.suspects) names.insert(hardware_name(history.machines[type]));
  return names.size() == 1 ? *names.begin() : count_of(std::ssize(names), "host type");
}

Finding machine_finding(const History& history, const Test& test, const MachineCause& cause) {
  const std::string clues = test.id + " " + test.failure;
  const std::vector<Separator> found = all_separators(history, cause, clues);
  const std::string where =
      found.empty() ? "on " + name_suspects(history, cause) + " with no one feature in common" : phrase(found.front());
  Finding finding = finding_about(test, "machine", fmt::format("follows the machine: it fails {}", where));
  add_counts(history, test, cause, cause.by_host || found.empty() || !cause.rivals.empty() ? nullptr : found.data(),
             finding);
  add_separators(found, finding);
  add_gate(test, cause.by_host ? std::nullopt : gate_for(sides_of(history, cause.parties), clues), finding);
  finding.details.push_back({"p_value", cause.p});
  return finding;
}

}  // namespace opvet::history
