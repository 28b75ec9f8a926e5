#include "check/trial/workbench.hpp"

#include <algorithm>

#include "check/inputs/reference.hpp"
#include "check/plan/replay.hpp"
#include "check/trial/trial.hpp"
#include "support/text.hpp"

namespace opvet::vetting {

const Finding* Outcome::fault(const Finding& like) const {
  const auto found = std::ranges::find_if(
      faults, [&](const Finding& fault) { return fault.kind == like.kind && fault.subject == like.subject; });
  return found == faults.end() ? nullptr : &*found;
}

Workbench::Workbench(const Problem& problem, std::uint64_t seed)
    : problem(problem), output_dtypes(problem.builds.size()), watchdog(problem.options.timeout) {
  for (std::size_t build = 0; build < problem.builds.size(); ++build) {
    plans.push_back(make_plan(problem, build, seed));
    elementwise.emplace_back(problem, plans.back());
  }
}

std::optional<Inputs> Workbench::inputs_of(const Case& of, InputOptions options) {
  options.elementwise = [&] { return elementwise[of.build].all(); };
  return make_inputs(problem, of, options);
}

Outcome Workbench::run(const Case& of, const TrialOptions& options) {
  if (!problem.device) return attempt(of, options);
  running = of;
  Outcome outcome = attempt(of, options);
  running.reset();
  for (const Finding& fault : outcome.faults) {
    const auto is_like = [&](const auto& seen) {
      return seen.second.kind == fault.kind && seen.second.subject == fault.subject;
    };
    if (options.assumed == nullptr && std::ranges::none_of(first_faults, is_like)) first_faults.emplace_back(of, fault);
  }
  return outcome;
}

Outcome Workbench::attempt(const Case& of, const TrialOptions& options) {
  watchdog.begin_case(fmt::format(" in {}\n  case    {}\n  replay  {}\n",
                                  printable(problem.options.name.empty() ? "the kernel" : problem.options.name),
                                  printable(describe(problem, of)), printable(replay_line(problem, of))));
  try {
    const std::optional<Inputs> inputs = inputs_of(of);
    if (!inputs) return {.status = Outcome::inapplicable};
    return Trial(*this, of, *inputs, options).run();
  } catch (const Raised& raised) {
    return {.status = Outcome::skipped, .reason = raised.what(), .misfit = raised.misfit};
  }
}

}  // namespace opvet::vetting
