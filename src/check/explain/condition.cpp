#include "check/explain/condition.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <set>

namespace opvet::vetting {
namespace {

using Records = std::vector<const Record*>;

struct Term {
  std::string text;
  std::function<bool(const Record&)> holds;
  double freedom = 1;  ///< How many terms of its form could have been fitted by chance.
};

/// Proposes terms that are true of every failing case.
class Proposer {
 public:
  Proposer(const Problem& problem, const Records& failing, const Records& passing)
      : problem_(problem), failing_(failing), passing_(passing) {}

  std::vector<Term> terms() && {
    propose_one_of("the dtype is", [&problem = problem_](const Record& r) {
      return std::string(name(problem.builds[r.what.build].dtype));
    });
    for (std::size_t i = 0; i < problem_.axes.size(); ++i) {
      propose_one_of(problem_.axes[i].name + " is", [&problem = problem_, i](const Record& r) {
        return spell(problem.axes[i].values[r.what.point.choices[i]]);
      });
    }
    propose_sizes();
    propose("an input holds NaN or infinity", [](const Record& r) { return !is_finite(r.what.family); });
    propose("the values are large", [](const Record& r) { return is_scaled_up(r.what.family); });
    propose_one_of("the inputs hold", [](const Record& r) { return std::string(name(r.what.family)); });
    propose_layouts();
    propose("the output shares an input's memory", [](const Record& r) { return r.what.probe == Probe::alias; });
    propose("several threads call it", [](const Record& r) { return r.what.probe == Probe::concurrent; });
    return std::move(terms_);
  }

 private:
  using Feature = std::function<std::int64_t(const Record&)>;

  void propose(std::string text, std::function<bool(const Record&)> holds, double freedom = 1) {
    if (std::ranges::all_of(failing_, [&](const Record* record) { return holds(*record); })) {
      terms_.push_back({std::move(text), std::move(holds), freedom});
    }
  }

  void propose_one_of(const std::string& lead, const std::function<std::string(const Record&)>& feature) {
    std::set<std::string> seen;
    for (const Record* record : failing_) seen.insert(feature(*record));
    if (seen.size() > 3) return;
    propose(
        fmt::format("{} {}", lead, fmt::join(seen, " or ")), [=](const Record& r) { return seen.contains(feature(r)); },
        std::pow(4.0, static_cast<double>(seen.size() - 1)));
  }

  void propose_number(const std::string& name, const Feature& value) {
    const auto of = [&](const Record* record) { return value(*record); };
    const std::int64_t least = of(std::ranges::min(failing_, {}, of));
    const std::int64_t most = of(std::ranges::max(failing_, {}, of));
    if (least == most)
      propose(fmt::format("{} == {}", name, least), [=](const Record& r) { return value(r) == least; }, 4);
    // The sweep only brackets a threshold. Code switches at a power of two, so one in the bracket is named.
    std::int64_t below = 0;
    for (const Record* record : passing_) below = of(record) < least ? std::max(below, of(record)) : below;
    const auto round = static_cast<std::int64_t>(std::bit_floor(std::uint64_t(std::max<std::int64_t>(least - 1, 1))));
    propose(
        fmt::format("{} > {}", name, std::max(below, std::min(round, least - 1))),
        [=](const Record& r) { return value(r) >= least; }, 4);
    propose(fmt::format("{} <= {}", name, most), [=](const Record& r) { return value(r) <= most; }, 8);
    for (std::int64_t k = 2; k <= 1024; k *= 2) {
      propose(fmt::format("{} % {} != 0", name, k), [=](const Record& r) { return value(r) % k != 0; });
      propose(fmt::format("{} % {} == 0", name, k), [=](const Record& r) { return value(r) % k == 0; }, 2);
    }
  }

  void propose_sizes() {
    for (std::size_t i = 0; i < problem_.dimensions.size(); ++i) {
      propose_number(problem_.dimensions[i].name, [i](const Record& r) { return r.what.point.sizes[i]; });
    }
    const auto flattened =
        std::ranges::find_if(problem_.inputs, [](const Input& input) { return input.axes && input.axes->size() > 1; });
    if (flattened == problem_.inputs.end()) return;
    propose_number(fmt::format("size({})", flattened->name), [&problem = problem_, flattened](const Record& r) {
      return element_count(*flattened->shape(variables(problem, r.what.point)));
    });
  }

  void propose_layouts() {
    for (std::size_t i = 0; i < problem_.inputs.size() + problem_.outputs.size(); ++i) {
      const std::string& operand =
          i < problem_.inputs.size() ? problem_.inputs[i].name : problem_.outputs[i - problem_.inputs.size()].name;
      const Layout first = failing_.front()->what.layouts[i];
      if (!is_dense(first)) {
        const bool adjective = !name(first).starts_with("with");
        propose(fmt::format("{} {} {}", operand, adjective ? "is" : "comes", name(first)),
                [=](const Record& r) { return r.what.layouts[i] == first; });
      }
      propose(operand + " is not contiguous", [=](const Record& r) { return !is_dense(r.what.layouts[i]); });
    }
    propose("an operand is not contiguous",
            [=](const Record& r) { return !std::ranges::all_of(r.what.layouts, is_dense); });
    for (const int bytes : {16, 32, 64}) {
      propose(fmt::format("an address is not a multiple of {}", bytes),
              [=](const Record& r) { return r.outcome.alignment < bytes; });
    }
  }

  const Problem& problem_;
  const Records& failing_;
  const Records& passing_;
  std::vector<Term> terms_;
};

/// The judged cases that could have shown the fault, and did not.
Records passing_cases(const Problem& problem, const std::vector<Record>& records, const Records& failing) {
  const auto empty = [&](const Record* record) { return is_empty(problem, record->what.point); };
  const bool empties_count = std::ranges::any_of(failing, empty);
  // A stray read shows only on the side where the guard page is.
  const bool at_end = failing.front()->what.at_end;
  const bool one_side = std::ranges::all_of(failing, [&](const Record* record) {
    return record->what.at_end == at_end &&
           std::ranges::count(record->outcome.faults, "out-of-bounds", &Finding::kind) > 0;
  });
  Records passing;
  for (const Record& record : records) {
    if (record.outcome.status != Outcome::judged || std::ranges::count(failing, &record) > 0) continue;
    if ((empties_count || !empty(&record)) && (!one_side || record.what.at_end == at_end)) passing.push_back(&record);
  }
  return passing;
}

}  // namespace

Condition find_condition(const Problem& problem, const std::vector<Record>& records, const Group& group,
                         const Record& smallest) {
  Records failing = group.cases;
  for (const Record* symptom : group.symptoms) {
    if (std::ranges::count(failing, symptom) == 0) failing.push_back(symptom);
  }
  Records passing = passing_cases(problem, records, failing);
  const auto all_passing = static_cast<int>(passing.size());
  // Cases that differ only in their dtype are one piece of evidence about sizes and layouts.
  std::set<Point> points;
  for (const Record* record : failing) points.insert(record->what.point);
  const auto evidence = static_cast<double>(problem.dimensions.empty() ? failing.size() : points.size());

  Records witnesses = failing;
  witnesses.push_back(&smallest);
  std::vector<std::string> chosen;
  while (chosen.size() < 3 && !passing.empty()) {
    std::optional<Term> best;
    double best_gain = 0;
    for (Term& term : Proposer(problem, witnesses, passing).terms()) {
      const auto excluded =
          static_cast<double>(std::ranges::count_if(passing, [&](const Record* r) { return !term.holds(*r); }));
      const double meeting = 1 - excluded / static_cast<double>(passing.size() + failing.size());
      // The log of how unlikely it is that chance alone put all the failing cases on one side.
      const double gain = -evidence * std::log(meeting) - std::log(term.freedom);
      if (gain > std::max(best_gain, 4.0) && excluded >= 0.2 * static_cast<double>(passing.size())) {
        best_gain = gain;
        best = std::move(term);
      }
    }
    if (!best) break;
    std::erase_if(passing, [&](const Record* record) { return !best->holds(*record); });
    chosen.push_back(best->text);
  }
  return {fmt::format("{}", fmt::join(chosen, " and ")), static_cast<int>(failing.size()),
          static_cast<int>(failing.size() + passing.size()), all_passing - static_cast<int>(passing.size())};
}

}  // namespace opvet::vetting
