#include "check/trial/probes.hpp"

#include <algorithm>
#include <atomic>
#include <deque>

#include "check/inputs/reference.hpp"
#include "check/plan/point_picker.hpp"
#include "check/problem/numbers.hpp"
#include "check/trial/faults.hpp"
#include "check/trial/trial.hpp"
#include "support/parallel.hpp"

namespace opvet::vetting {
namespace {

/// A case like another, and what is different about it.
struct Change {
  std::string what;
  Case to;
  std::optional<std::size_t> redrawn;
};

std::vector<Change> changes_of(const Problem& problem, const Case& of) {
  std::vector<Change> changes;
  changes.reserve(problem.inputs.size() + problem.axes.size() + 1);
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) changes.push_back({problem.inputs[i].name, of, i});
  for (std::size_t i = 0; i < problem.axes.size(); ++i) {
    Case other = of;
    other.point.choices[i] = (of.point.choices[i] + 1) % static_cast<int>(problem.axes[i].values.size());
    if (other != of && elements_at(problem, other.point)) changes.push_back({problem.axes[i].name, other});
  }
  // Last, since a cache that looks at one input only has by now been blamed by that input's name.
  if (problem.inputs.size() > 1) changes.push_back({"every input", of});
  if (problem.inputs.size() > 1) ++changes.back().to.seed;
  return changes;
}

/// Null when the reference refuses the case.
std::unique_ptr<Oracle> oracle_for(Workbench& bench, const Assumptions& assumed, const Change& change) {
  try {
    std::optional<Inputs> inputs = bench.inputs_of(change.to, {.redrawn = change.redrawn});
    if (!inputs) return nullptr;
    return std::make_unique<Oracle>(bench.problem, assumed, change.to, std::move(*inputs),
                                    bench.elementwise[change.to.build]);
  } catch (const Raised&) {
    return nullptr;
  }
}

std::optional<Finding> first_fault(Oracle& oracle, const Run& run) {
  if (run.raised) return Finding{.kind = "raised", .message = "the kernel raised " + *run.raised};
  const std::vector<Finding> faults = form_faults(oracle.truth, run.outputs);
  if (!faults.empty()) return faults.front();
  for (std::size_t i = 0; i < run.outputs.size(); ++i) {
    const Tensor actual = oracle.truth.normalised(i, run.outputs[i]);
    const Judgement judgement = oracle.judge(i, actual);
    if (!judgement.wrong.empty()) return values_fault(oracle.truth, i, actual, judgement, false);
  }
  return std::nullopt;
}

bool same_shapes(const Inputs& a, const Inputs& b) {
  return std::ranges::equal(a.values, b.values, {}, &Tensor::shape, &Tensor::shape);
}

}  // namespace

std::vector<Finding> probe_stale(Workbench& bench, Rig& rig, Oracle& oracle, const std::vector<Tensor>& first_outputs) {
  const Truth& truth = oracle.truth;
  std::vector<Finding> others;
  for (const Change& change : changes_of(bench.problem, truth.of)) {
    const std::unique_ptr<Oracle> other = oracle_for(bench, truth.assumed, change);
    if (!other || !same_shapes(other->truth.inputs, truth.inputs)) continue;
    // The rig's buffers must fit the other case too.
    if (bench.problem.kernel_fills_outputs() && specs_of(other->truth) != specs_of(truth)) continue;
    if (!bench.problem.signature.scratch.empty() && change.to.point != truth.of.point) continue;
    const Run run = rig.run(other->truth.inputs, Poison::huge);
    if (std::optional<Finding> fault = first_fault(*other, run)) {
      for (std::size_t i = 0; !run.raised && i < std::min(run.outputs.size(), first_outputs.size()); ++i) {
        const bool repeated = run.outputs[i].shape() == first_outputs[i].shape() &&
                              same_bits(truth.normalised(i, run.outputs[i]), first_outputs[i]);
        if (!repeated || truth.output(i).name != fault->subject) continue;
        return {{.kind = "stale",
                 .subject = change.what,
                 .message = fmt::format("when it changes between two calls, {} stays as it was: the kernel keeps an "
                                        "earlier value, or ignores it",
                                        fault->subject)}};
      }
      // The other value of a parameter has cases of its own, under which its faults belong.
      if (others.empty() && change.to.point == truth.of.point) others.push_back(std::move(*fault));
    }
    if (const std::optional<Finding> fault = first_fault(oracle, rig.run(truth.inputs, Poison::huge))) {
      return {{.kind = fault->kind == "values" ? "stale" : fault->kind,
               .subject = fault->subject,
               .message =
                   fmt::format("right at first, but not after a call with another {}: {}", change.what, fault->message),
               .notes = fault->notes}};
    }
  }
  return others;
}

std::vector<Finding> probe_stream(Workbench& bench, Rig& rig, Oracle& oracle) {
  const Truth& truth = oracle.truth;
  if (truth.assumed.default_stream || !truth.problem.builds[truth.of.build].kernel->takes_stream) return {};
  const auto fault_on_side_stream = [&]() -> std::optional<Finding> {
    const std::optional<Run> run = rig.run_on_side_stream(truth.inputs, Poison::nan);
    if (!run) return std::nullopt;
    ++bench.side_stream_runs;
    return run->damage.empty() ? first_fault(oracle, *run) : run->damage.front();
  };
  const std::optional<Finding> fault = fault_on_side_stream();
  if (!fault) return {};
  // The stream is blamed only if the fault follows it off and on again, as a race would not.
  if (first_fault(oracle, rig.run(truth.inputs, Poison::nan)) || !fault_on_side_stream()) {
    return {{.kind = "nondeterministic",
             .subject = fault->subject,
             .message = "right in some calls on one input, but not in others: " + fault->message,
             .notes = fault->notes}};
  }
  return {{.kind = "stream",
           .subject = fault->subject,
           .message = "right on the default stream, but not on a side stream whose inputs arrive late",
           .notes = {{"there", fault->message},
                     {"likely cause", "a launch, copy or memset is not on the stream that the kernel was given"}}}};
}

std::vector<Finding> probe_concurrent(Workbench& bench, const Truth& truth) {
  struct Caller {
    std::unique_ptr<Oracle> oracle;
    std::optional<Rig> rig;
    Run alone;
    std::vector<Run> different;
  };
  std::deque<Caller> callers;
  for (int i = 0; i < bench.problem.options.concurrent; ++i) {
    Change change{.to = truth.of};
    change.to.seed += i;
    std::unique_ptr<Oracle> oracle = oracle_for(bench, truth.assumed, change);
    if (!oracle) continue;
    Caller& caller = callers.emplace_back(std::move(oracle));
    const Truth& own = caller.oracle->truth;
    caller.rig.emplace(bench.problem, own.assumed, own.of, own.inputs,
                       bench.problem.kernel_fills_outputs() ? specs_of(own) : std::vector<OutputSpec>(), bench.pool,
                       bench.watchdog);
    caller.alone = caller.rig->run(own.inputs, Poison::huge);
    if (std::optional<Finding> fault = first_fault(*caller.oracle, caller.alone)) return {*fault};
  }

  // Each goes on until the slowest has had its turns, so that they overlap however late a thread starts.
  constexpr int turns = 24;
  std::atomic<std::size_t> finished = 0;
  TaskQueue queue(std::ssize(callers));
  run_threads(static_cast<int>(callers.size()), queue, [&](int /*thread*/) {
    while (const std::optional<std::int64_t> task = queue.take()) {
      Caller& caller = callers[*task];
      for (int turn = 1; turn <= turns || (finished < callers.size() && turn < 50 * turns); ++turn) {
        Run run = caller.rig->run(caller.oracle->truth.inputs, Poison::huge);
        const bool same = !run.raised && std::ranges::equal(run.outputs, caller.alone.outputs, same_bits);
        if (!same && caller.different.size() < 4) caller.different.push_back(std::move(run));
        if (turn == turns) ++finished;
      }
    }
  });
  for (Caller& caller : callers) {
    for (const Run& run : caller.different) {
      const std::optional<Finding> fault = first_fault(*caller.oracle, run);
      if (!fault) continue;
      return {{.kind = "nondeterministic",
               .subject = fault->subject,
               .message = fmt::format("right when called alone, but not from {} threads at once: {}", callers.size(),
                                      fault->message),
               .notes = fault->notes}};
    }
  }
  return {};
}

}  // namespace opvet::vetting
