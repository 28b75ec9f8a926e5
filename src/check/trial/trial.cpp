#include "check/trial/trial.hpp"

#include <algorithm>
#include <ctime>

#include "check/oracle/rounding_bias.hpp"
#include "check/problem/misuse.hpp"
#include "check/problem/numbers.hpp"
#include "check/trial/faults.hpp"
#include "check/trial/probes.hpp"

namespace opvet::vetting {
namespace {

/// Unlike the wall clock, it does not run on while a loaded machine does other work.
double thread_seconds() {
  std::timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// Which further calls take the first poison. Irregular, so that no kernel with a period looks steady.
constexpr std::array repeat_order = {true, false, false, true, true, true, false, true, false, false};

}  // namespace

std::vector<OutputSpec> specs_of(const Truth& truth) {
  std::vector<OutputSpec> specs;
  specs.reserve(truth.count());
  for (std::size_t i = 0; i < truth.count(); ++i) specs.push_back({truth.result(i).shape(), truth.dtype(i)});
  return specs;
}

Trial::Trial(Workbench& bench, const Case& of, const Inputs& inputs, const TrialOptions& options)
    : bench_(bench),
      problem_(bench.problem),
      assumed_(options.assumed != nullptr ? *options.assumed : problem_.assumed),
      case_(of),
      inputs_(inputs),
      options_(options),
      second_poison_(of.seed % 2 == 0 ? Poison::huge : Poison::huge_negative) {}

Outcome Trial::run() {
  rig_.emplace(problem_, assumed_, case_, inputs_, output_specs(), bench_.pool, bench_.watchdog);
  outcome_.alignment = rig_->alignment();
  // Both calls come before the reference's, whose freed results an allocator could otherwise hand to the kernel.
  Run first = rig_->run(inputs_, Poison::nan);
  const double start = thread_seconds();
  std::optional<Run> second = first.raised ? std::nullopt : std::optional(rig_->run(inputs_, second_poison_));
  outcome_.seconds += thread_seconds() - start;
  consult_reference();
  bool formed = accept(std::move(first), Poison::nan) && accept(std::move(*second), second_poison_);
  for (std::size_t i = 0; formed && case_.probe == Probe::repeats && i < 4; ++i) {
    formed = sample(repeat_order.at(i) ? Poison::nan : second_poison_);
  }
  for (std::size_t output = 0; formed && output < oracle_->truth.count(); ++output) judge(output);
  if (formed && outcome_.faults.empty()) {
    if (case_.probe == Probe::stale) outcome_.faults = probe_stale(bench_, *rig_, *oracle_, samples_[0].outputs);
    if (case_.probe == Probe::concurrent) outcome_.faults = probe_concurrent(bench_, oracle_->truth);
  }
  if (formed && outcome_.faults.empty() && problem_.device &&
      (case_.probe == Probe::stale || case_.probe == Probe::repeats)) {
    outcome_.faults = probe_stream(bench_, *rig_, *oracle_);
  }
  if (formed && outcome_.faults.empty() && options_.on_pass) options_.on_pass(*oracle_, judgements_);
  if (options_.in_full) keep_tensors();
  return std::move(outcome_);
}

void Trial::consult_reference() {
  if (oracle_) return;
  const double start = thread_seconds();
  oracle_.emplace(problem_, assumed_, case_, inputs_, bench_.elementwise[case_.build]);
  outcome_.seconds += thread_seconds() - start;
}

/// The reference goes first only when there is no other way to know what buffers to give the kernel.
std::vector<OutputSpec> Trial::output_specs() {
  if (!problem_.kernel_fills_outputs()) return {};
  std::vector<DType>& learned = bench_.output_dtypes[case_.build];
  const std::vector<std::int64_t> sizes = variables(problem_, case_.point);
  std::vector<OutputSpec> specs;
  for (std::size_t i = 0; i < problem_.outputs.size(); ++i) {
    const std::optional<Shape> shape = problem_.outputs[i].shape(sizes);
    const std::optional<DType> dtype = learned.empty() ? problem_.builds[case_.build].outputs[i] : learned[i];
    if (!shape || !dtype) {
      consult_reference();
      specs = specs_of(oracle_->truth);
      learned.resize(specs.size());
      std::ranges::transform(specs, learned.begin(), &OutputSpec::dtype);
      break;
    }
    specs.push_back({*shape, *dtype});
  }
  return specs;
}

bool Trial::sample(Poison poison) { return accept(rig_->run(inputs_, poison), poison); }

bool Trial::accept(Run run, Poison poison) {
  for (Finding& damage : run.damage) note(std::move(damage));
  if (run.raised) {
    note_raised(*run.raised);
    return false;
  }
  std::vector<Finding> faults = form_faults(oracle_->truth, run.outputs);
  for (Finding& fault : faults) note(std::move(fault));
  if (!faults.empty()) return false;
  for (std::size_t i = 0; i < run.outputs.size(); ++i) run.outputs[i] = oracle_->truth.normalised(i, run.outputs[i]);
  samples_.push_back({poison, std::move(run.outputs)});
  return true;
}

void Trial::note(Finding fault) {
  if (outcome_.fault(fault) == nullptr) outcome_.faults.push_back(std::move(fault));
}

void Trial::note_raised(const std::string& error) {
  const bool unusual = !case_.has_plain_layout() || is_empty(problem_, case_.point) || !is_finite(case_.family);
  // Large values can make a matrix singular in float32, for the reference as for the kernel.
  const auto beyond_float32 = [&] {
    return is_scaled_up(case_.family) && problem_.job.float32_reference && !oracle_->truth.elsewhere(inputs_, true);
  };
  if (outcome_.faults.empty() && samples_.empty() && (unusual || beyond_float32())) {
    outcome_.status = Outcome::declined;
    outcome_.reason = error;
  } else {
    note({.kind = "raised", .message = "the kernel raised " + error});
  }
}

bool Trial::is_steady(std::size_t output) const {
  return std::ranges::all_of(samples_, [&](const Sample& sample) {
    return same_bits(sample.outputs[output],
                     std::ranges::find(samples_, sample.poison, &Sample::poison)->outputs[output]);
  });
}

bool Trial::is_right(std::size_t output, const Tensor& actual) { return oracle_->judge(output, actual).wrong.empty(); }

void Trial::judge(std::size_t output) {
  const Tensor first = samples_[0].outputs[output];
  const auto like_first = [&](const Sample& sample) { return same_bits(sample.outputs[output], first); };
  const auto right = [&](const Sample& sample) { return is_right(output, sample.outputs[output]); };
  if (!std::ranges::all_of(samples_, like_first) && !(assumed_.varies && std::ranges::all_of(samples_, right))) {
    return explain_difference(output);
  }
  const Truth& truth = oracle_->truth;
  const Judgement& judgement = judgements_.emplace_back(oracle_->judge(output, first, options_.largest_share));
  outcome_.used = std::max(outcome_.used, judgement.used);
  if (!judgement.wrong.empty()) {
    // Both poisons may mislead a kernel alike, as two flags that are set would.
    if (!sample(Poison::zero)) return;
    const bool differs = assumed_.varies ? right(samples_.back()) : !like_first(samples_.back());
    if (differs) return explain_difference(output);
    note(values_fault(truth, output, first, judgement, options_.in_full));
  } else if (!has_own_rule(truth.output(output).rule) && assumed_.intermediate_epsilon == 0) {
    if (const auto bias = rounding_bias(truth, output, first, oracle_->is_elementwise(output))) {
      note({.kind = "values",
            .subject = truth.output(output).name,
            .message = *bias,
            .details = {{"pattern", "rounding"}}});
    }
  }
}

/// Calls on one input gave different results: because of the poison, or by chance.
void Trial::explain_difference(std::size_t output) {
  for (std::size_t i = samples_.size() - 2; i < repeat_order.size(); ++i) {
    if (!sample(repeat_order.at(i) ? Poison::nan : second_poison_)) return;
  }
  std::optional<Finding> fault = find_unwritten(output);
  if (!fault && (is_steady(output) || assumed_.varies)) fault = blame_poison(output);
  if (fault) return note(std::move(*fault));
  for (const Sample& sample : assumed_.varies ? std::span(samples_) : std::span<Sample>()) {
    const Judgement judgement = oracle_->judge(output, sample.outputs[output]);
    if (judgement.wrong.empty()) continue;
    return note(values_fault(oracle_->truth, output, sample.outputs[output], judgement, options_.in_full));
  }
  std::vector<Tensor> results;
  results.reserve(samples_.size());
  for (const Sample& sample : samples_) results.push_back(sample.outputs[output]);
  note(variation_fault(*oracle_, output, results));
}

std::optional<Tensor> Trial::result_with(std::size_t output, Poison poison, std::optional<std::size_t> only) {
  const Run run = rig_->run(inputs_, poison, only);
  if (run.raised || !form_faults(oracle_->truth, run.outputs).empty()) return std::nullopt;
  return oracle_->truth.normalised(output, run.outputs[output]);
}

/// An element is unwritten if it holds whatever it was given. Adding to it, or copying another buffer's poison into
/// it, can look the same under both poisons, so it is also tried with zeros, and with poison in that output alone.
std::optional<Finding> Trial::find_unwritten(std::size_t output) {
  const Tensor first = samples_[0].outputs[output];
  const std::size_t width = size_of(first.dtype());
  std::vector<bool> untouched(first.size(), true);
  const auto keep_holding = [&](const std::optional<Tensor>& result, Poison poison) {
    const Filler filler = rig_->untouched(output, first.dtype(), poison);
    for (std::size_t i = 0; i < untouched.size(); ++i) {
      untouched[i] = untouched[i] && result && filler.is_at(static_cast<const std::byte*>(result->data()) + i * width);
    }
  };
  for (const Sample& sample : samples_) keep_holding(sample.outputs[output], sample.poison);
  if (std::ranges::count(untouched, true) == 0) return std::nullopt;
  keep_holding(result_with(output, Poison::zero, {}), Poison::zero);
  keep_holding(result_with(output, Poison::nan, rig_->source_of(output)), Poison::nan);
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < untouched.size(); ++i) {
    if (untouched[i]) positions.push_back(i);
  }
  if (positions.empty()) return std::nullopt;
  return unwritten_fault(oracle_->truth.output(output).name, first.shape(), positions);
}

/// Poisons one source at a time. One is blamed only if the result follows it on and off, as a race would not.
std::optional<Finding> Trial::blame_poison(std::size_t output) {
  const std::optional<Tensor> clean = result_with(output, Poison::zero, {});
  const auto is_clean = [&](const std::optional<Tensor>& result) {
    return result && clean && (assumed_.varies ? is_right(output, *result) : same_bits(*result, *clean));
  };
  for (std::size_t source = 0; source < rig_->sources().size(); ++source) {
    for (const Poison poison : {Poison::nan, second_poison_}) {
      const std::optional<Tensor> poisoned = result_with(output, poison, source);
      const auto follows = [&](int /*time*/) {
        if (!is_clean(result_with(output, Poison::zero, {}))) return false;
        const std::optional<Tensor> again = result_with(output, poison, source);
        return again && (assumed_.varies ? !is_clean(again) : same_bits(*again, *poisoned));
      };
      if (poisoned && !is_clean(poisoned) && std::ranges::all_of(std::views::iota(0, 5), follows)) {
        return poison_fault(rig_->sources()[source], oracle_->truth.output(output).name);
      }
    }
  }
  return std::nullopt;
}

void Trial::keep_tensors() {
  const Truth& truth = oracle_->truth;
  for (std::size_t i = 0; i < inputs_.values.size(); ++i) {
    outcome_.tensors.emplace_back(problem_.inputs[i].name, inputs_.values[i]);
  }
  for (std::size_t i = 0; i < truth.count(); ++i) {
    outcome_.tensors.emplace_back("expected/" + truth.output(i).name, truth.result(i));
    if (!samples_.empty()) outcome_.tensors.emplace_back("actual/" + truth.output(i).name, samples_[0].outputs[i]);
  }
}

}  // namespace opvet::vetting
