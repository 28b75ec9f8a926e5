#include "check/explain/shrink.hpp"

#include <algorithm>

#include "check/plan/point_picker.hpp"

namespace opvet::vetting {
namespace {

class Shrinker {
 public:
  Shrinker(Workbench& bench, const Finding& fault, Case start, const Deadline& deadline)
      : bench_(bench), problem_(bench.problem), fault_(fault), deadline_(deadline), best_(std::move(start)) {}

  Case shrink() && {
    for (Case before; std::exchange(before, best_) != best_ && !deadline_.has_passed();) {
      simplify();
      const auto tied = [](Layout layout) { return layout.kind == Layout::example; };
      if (best_.family == Family::examples || problem_.options.max_shapes || std::ranges::any_of(best_.layouts, tied))
        break;
      for (std::size_t dimension = 0; dimension < best_.point.sizes.size(); ++dimension) shorten(dimension);
    }
    return best_;
  }

 private:
  /// Keeps the changed case if it shows the fault, with its own values or with the next few draws.
  bool attempt(const std::function<void(Case&)>& change) {
    Case candidate = best_;
    change(candidate);
    if (candidate == best_ || deadline_.has_passed() || !elements_at(problem_, candidate.point)) return false;
    // A case that shows a race only now and then is of little use to replay.
    const int needed = fault_.kind == "nondeterministic" ? 4 : 1;
    for (int draw = 0; draw < (weight(problem_, candidate) < 256 ? 3 : 1); ++draw, candidate.seed += 2) {
      int shown = 0;
      while (shown < needed && bench_.run(candidate).fault(fault_) != nullptr) ++shown;
      if (shown < needed) continue;
      best_ = candidate;
      return true;
    }
    return false;
  }

  void simplify() {
    if (best_.probe != Probe::repeats) attempt([](Case& of) { of.probe = Probe::none; });
    attempt([](Case& of) { of.at_end = false; });
    for (std::size_t i = 0; i < best_.layouts.size(); ++i) attempt([i](Case& of) { of.layouts[i] = {}; });
    if (best_.family != Family::examples) attempt([](Case& of) { of.family = Family::normal; });
  }

  /// Tries the ladder from below, since faults come and go with the size; then bisects the last step.
  void shorten(std::size_t index) {
    const Dimension& dimension = problem_.dimensions[index];
    const auto resize = [&](std::int64_t size) { return attempt([&](Case& of) { of.point.sizes[index] = size; }); };
    std::int64_t passing = dimension.nearest(1) - 1;
    for (const std::int64_t size : ladder(dimension)) {
      if (size >= best_.point.sizes[index] || (size > 0 && resize(size))) break;
      passing = size;
    }
    while (dimension.choice.exact.empty() && best_.point.sizes[index] - passing > 1) {
      // One past the last size that passed is the likeliest threshold.
      if (resize(passing + 1)) break;
      const std::int64_t middle = (passing + 1 + best_.point.sizes[index]) / 2;
      if (!resize(middle)) passing = middle;
    }
  }

  Workbench& bench_;
  const Problem& problem_;
  const Finding& fault_;
  const Deadline& deadline_;
  Case best_;
};

}  // namespace

Record shrink(Workbench& bench, const Group& group, const Deadline& deadline) {
  // An empty or non-finite input is a poor witness of a fault that ordinary ones show too.
  const Record& start = *std::ranges::min(group.cases, {}, [&](const Record* record) {
    const Case& of = record->what;
    return std::tuple(is_empty(bench.problem, of.point), !is_finite(of.family), of.family != Family::examples,
                      weight(bench.problem, of));
  });
  // What the kernel has cached by now would mislead any further experiment.
  if (group.fault.kind == "stale") return *group.cases.front();
  Case first = start.what;
  if (group.fault.kind == "nondeterministic" && first.probe == Probe::none) first.probe = Probe::repeats;
  const Case smallest = Shrinker(bench, group.fault, first, deadline).shrink();
  for (int attempt = 0; attempt < 3; ++attempt) {
    Outcome outcome = bench.run(smallest, {.in_full = true});
    if (outcome.fault(group.fault) != nullptr) return {smallest, std::move(outcome)};
  }
  return start;
}

}  // namespace opvet::vetting
