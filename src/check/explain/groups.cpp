#include "check/explain/groups.hpp"

#include <algorithm>
#include <array>

namespace opvet::vetting {
namespace {

constexpr std::array<std::string_view, 12> kinds_in_order = {
    "raised", "shape",          "dtype",  "uninitialized", "unwritten", "nondeterministic",
    "stale",  "input-modified", "values", "out-of-bounds", "fp-mode",   "stream"};

/// Whether faults of the kind `effect` are to be expected, and say nothing more, once `cause` is known.
bool accounts_for(const Problem& problem, const Group& cause, const Group& effect) {
  const std::string& kind = cause.fault.kind;
  if (kind == "stale") return effect.fault.kind == "values";
  // A kernel that writes to an input with a stride of 0 overwrites what it has yet to read.
  if (kind == "input-modified") {
    return effect.fault.kind == "values" &&
           std::ranges::all_of(effect.cases, [](const Record* record) { return record->what.broadcasts(); });
  }
  const bool same_output = cause.fault.subject == effect.fault.subject;
  if (kind == "nondeterministic") {
    return (effect.fault.kind == "values" || effect.fault.kind == "stale") && same_output &&
           cause.cases.size() >= effect.cases.size();
  }
  // Where there is nothing to add, a kernel that adds to its output leaves it as it was.
  if (kind == "uninitialized" && effect.fault.kind == "unwritten")
    return same_output && cause.cases.size() > effect.cases.size();
  // Allocators keep small blocks out of the poison's reach, and then these show as wrong or changing values.
  const bool from_heap = (kind == "unwritten" && !problem.kernel_fills_outputs()) || !cause.fault["heap"].is_null();
  return from_heap && same_output &&
         (effect.fault.kind == "values" || effect.fault.kind == "nondeterministic" || effect.fault.kind == "stale");
}

}  // namespace

std::vector<Group> group_faults(const Problem& problem, const std::vector<Record>& records) {
  std::vector<Group> groups;
  for (const Record& record : records) {
    for (const Finding& fault : record.outcome.faults) {
      auto group = std::ranges::find_if(groups, [&](const Group& known) {
        return known.fault.kind == fault.kind && known.fault.subject == fault.subject;
      });
      if (group == groups.end()) group = groups.insert(group, {fault});
      group->cases.push_back(&record);
    }
  }
  std::ranges::stable_sort(groups, {},
                           [](const Group& group) { return std::ranges::find(kinds_in_order, group.fault.kind); });
  std::vector<Group> causes;
  for (Group& group : groups) {
    const auto cause =
        std::ranges::find_if(causes, [&](const Group& known) { return accounts_for(problem, known, group); });
    if (cause == causes.end()) {
      causes.push_back(std::move(group));
    } else {
      cause->symptoms.insert(cause->symptoms.end(), group.cases.begin(), group.cases.end());
    }
  }
  return causes;
}

std::int64_t weight(const Problem& problem, const Case& of) {
  const std::vector<std::int64_t> sizes = variables(problem, of.point);
  std::int64_t elements = 0;
  for (const Input& input : problem.inputs) elements += element_count(input.shape(sizes).value_or(Shape()));
  return elements;
}

}  // namespace opvet::vetting
