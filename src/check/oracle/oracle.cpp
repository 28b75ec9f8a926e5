#include "check/oracle/oracle.hpp"

#include <algorithm>
#include <cmath>

#include "check/oracle/drift.hpp"
#include "check/problem/numbers.hpp"

namespace opvet::vetting {
namespace {

/// Accepts the parts that are plainly right, and returns the others.
std::vector<std::size_t> screen(const Referee& referee, bool whole, bool fixed, double negligible,
                                Judgement& judgement) {
  std::vector<std::size_t> doubtful;
  double used = 0;
  for (std::size_t i = 0; i < referee.want.size(); ++i) {
    const double error = std::abs(referee.got[i] - referee.want[i]);
    if (error == 0 && (!whole || std::abs(referee.want[i]) < 0x1p53)) continue;
    const double allowed = whole || fixed ? 0 : referee.tolerance.basic(referee.want[i]);
    if (!(error < allowed * negligible)) {
      doubtful.push_back(i);
    } else if (error > used * allowed) {
      used = error / allowed;
    }
  }
  judgement.used = used;
  return doubtful;
}

}  // namespace

Oracle::Oracle(const Problem& problem, const Assumptions& assumed, const Case& of, Inputs inputs,
               Elementwise& elementwise)
    : truth(problem, assumed, of, std::move(inputs)), elementwise_(elementwise), conditioning_(truth) {}

Judgement Oracle::judge(std::size_t output, const Tensor& actual, double negligible) {
  // The first estimates are rough, so they accept only with room to spare.
  negligible = std::clamp(negligible, 0.1, 0.6);
  const bool whole = !is_inexact(actual.dtype());
  const Referee referee(truth, output, elementwise_(output), actual, conditioning_[output]);
  Judgement judgement;
  for (std::size_t i = 0; i < referee.want.size(); ++i) {
    judgement.finite += referee.is_finite_at(i) && !truth.is_unused(output, i) ? 1 : 0;
  }
  std::vector<std::size_t>& open = judgement.wrong;
  open = screen(referee, whole, is_fixed(truth.output(output).rule), negligible, judgement);
  const bool nudgeable =
      truth.problem.job.nudge_weights || std::ranges::any_of(truth.inputs.values, is_inexact, &Tensor::dtype);
  for (const auto level :
       {Conditioning::none, Conditioning::glance, Conditioning::study, Conditioning::trial, Conditioning::appeal}) {
    // A few roundings can all be exact by luck, but only for a few of the results.
    const bool few = open.size() <= 16 + referee.want.size() / 8;
    if (open.empty() || (level == Conditioning::appeal && (!few || elementwise_(output)))) break;
    const auto special = [&](std::size_t i) { return !std::isfinite(referee.got[i] - referee.want[i]); };
    const bool may_help = referee.derives() ? nudgeable || !whole : std::ranges::any_of(open, special);
    if (may_help) conditioning_.measure(level, referee.tolerance.rounding_distance());
    const double enough = level < Conditioning::study ? negligible : level == Conditioning::study ? 0.8 : 1;
    std::erase_if(open, [&](std::size_t i) {
      const double share = referee.share(i);
      if (share <= enough) judgement.used = std::max(judgement.used, share);
      return share <= enough;
    });
  }
  if (!open.empty()) {
    judgement.worst = std::ranges::max(open, {}, [&](std::size_t i) { return referee.share(i); });
    judgement.worst_allowed = referee.allowed(judgement.worst);
  } else if (open = drifting_parts(truth, output, referee.got); !open.empty()) {
    judgement.worst = open.front();
    judgement.worst_allowed = float_format(actual.dtype()).epsilon() * std::abs(referee.want[judgement.worst]);
  }
  return judgement;
}

}  // namespace opvet::vetting
