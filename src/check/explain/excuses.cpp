#include "check/explain/excuses.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tensor/float_format.hpp"

namespace opvet::vetting {
namespace {

using Declarations = std::vector<std::string>;

/// Each list holds declarations of one sort, from the one that gives away least.
std::vector<Declarations> candidates(const Problem& problem, const Record& record, const Finding& fault) {
  const Case& of = record.what;
  std::vector<Declarations> sorts;
  if (is_empty(problem, of.point)) sorts.push_back({"nonempty"});
  if (!is_finite(of.family)) sorts.push_back({"finite"});
  if (fault.kind == "input-modified") sorts.push_back({"clobbers:" + fault.subject});
  if (fault.kind == "uninitialized" || fault.kind == "unwritten") sorts.push_back({"zeroed:" + fault.subject});
  if (fault.kind == "nondeterministic") sorts.push_back({"varies"});
  if (fault.kind == "stream") return {{"default-stream"}};
  if (!std::ranges::all_of(of.layouts, is_dense)) sorts.push_back({"rows", "contiguous"});
  if (fault.kind == "out-of-bounds") sorts.push_back({"slack:16", "slack:32", "slack:64", "slack:128", "slack:256"});
  if (record.outcome.alignment < 64 && fault.kind != "out-of-bounds")
    sorts.push_back({"aligned:16", "aligned:32", "aligned:64"});
  if (fault.kind != "values" && fault.kind != "nondeterministic") return sorts;
  sorts.push_back({"any-tie"});
  if (!fault.subject.empty() && !problem.job.gradients) sorts.push_back({"order-free:" + fault.subject});
  const int bits = float_format(problem.builds[of.build].dtype).mantissa_bits;
  Declarations& narrower = sorts.emplace_back();
  if (bits > 23) narrower.emplace_back("accumulate:float32");
  if (bits > 10) narrower.emplace_back("accumulate:tf32");
  if (bits >= 10) narrower.emplace_back("accumulate:float16");
  narrower.emplace_back("accumulate:bfloat16");
  return sorts;
}

class Search {
 public:
  Search(Workbench& bench, Declarations declared) : declared(std::move(declared)), bench_(bench) {}

  Declarations declared;

  /// Adds what it takes for this case to lose the fault. False when nothing does.
  bool excuse(const Record& record, const Finding& fault) {
    if (declared != bench_.problem.options.assume && passes(record, fault, declared)) return true;
    const std::vector<Declarations> sorts = candidates(bench_.problem, record, fault);
    Declarations all = declared;
    for (const Declarations& sort : sorts) all.push_back(sort.back());
    if (!passes(record, fault, all)) return false;
    // Take away what is not needed, the most sweeping first, and weaken what is.
    for (std::size_t i = sorts.size(); i-- > 0;) {
      Declarations fewer = all;
      fewer.erase(fewer.begin() + std::ssize(declared) + i);
      if (fewer != declared && passes(record, fault, fewer)) {
        all = fewer;
        continue;
      }
      std::string& own = all[declared.size() + i];
      for (const std::string& weaker : sorts[i]) {
        own = weaker;
        if (weaker == sorts[i].back() || passes(record, fault, all)) break;
      }
    }
    // A stronger declaration replaces one of its sort that an earlier case needed.
    for (const Declarations& sort : sorts) {
      const auto strongest = std::find_first_of(sort.rbegin(), sort.rend(), all.begin(), all.end());
      if (strongest == sort.rend()) continue;
      std::erase_if(declared, [&](const std::string& old) { return std::ranges::count(sort, old) > 0; });
      declared.push_back(*strongest);
    }
    return true;
  }

  /// Drops what early cases needed and later declarations cover, leaving those in `kept` alone.
  void prune(const Group& group, const Declarations& kept, const Deadline& deadline) {
    for (const std::string& declaration : Declarations(declared)) {
      Declarations fewer = declared;
      std::erase(fewer, declaration);
      const auto still_passes = [&](const Record* record) {
        return !deadline.has_passed() && passes(*record, group.fault, fewer);
      };
      const bool added = std::ranges::count(kept, declaration) == 0;
      if (added && fewer != kept && std::ranges::all_of(group.cases, still_passes)) declared = fewer;
    }
  }

 private:
  /// It passes if the fault goes away and leaves no new one, such as wrong values, in its place.
  bool passes(const Record& record, const Finding& fault, const Declarations& declarations) {
    const Assumptions assumed = parse_assumptions(declarations, bench_.problem.signature);
    const std::optional<Case> allowed = conform(bench_.problem, assumed, record.what);
    for (int i = 0; allowed && i < (fault.kind == "nondeterministic" ? 3 : 1); ++i) {
      const Outcome outcome = bench_.run(*allowed, {.assumed = &assumed});
      const auto is_new = [&](const Finding& found) {
        return found.kind != "input-modified" && found.kind != "fp-mode" && record.outcome.fault(found) == nullptr;
      };
      if (outcome.fault(fault) != nullptr || std::ranges::any_of(outcome.faults, is_new)) return false;
    }
    return true;
  }

  Workbench& bench_;
};

}  // namespace

Excuses find_excuses(Workbench& bench, const std::vector<Group>& groups, const Deadline& deadline) {
  Excuses excuses{bench.problem.options.assume};
  for (const Group& group : groups) {
    std::vector<const Record*> cases = group.cases;
    // Small, plain cases first: they are quick, and the likeliest to have no excuse.
    std::ranges::stable_sort(cases, {}, [&](const Record* record) {
      return std::tuple(!is_finite(record->what.family), !record->what.has_plain_layout(),
                        weight(bench.problem, record->what));
    });
    Search search(bench, excuses.assume);
    const bool excusable = group.fault.kind != "stale" && group.fault.kind != "fp-mode";
    const bool excused = excusable && std::ranges::all_of(cases, [&](const Record* record) {
                           return !deadline.has_passed() && search.excuse(*record, group.fault);
                         });
    excuses.excused.push_back(excused);
    if (!excused) continue;
    search.prune(group, excuses.assume, deadline);
    excuses.assume = search.declared;
  }
  return excuses;
}

}  // namespace opvet::vetting
