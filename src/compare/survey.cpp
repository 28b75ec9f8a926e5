#include "compare/survey.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <tuple>

#include "compare/block.hpp"
#include "support/parallel.hpp"
#include "tensor/addressing.hpp"

namespace opvet {
namespace {

constexpr std::size_t worst_kept = 5;

/// One pass over a pair, shared among threads tile by tile.
class Pass {
 public:
  Pass(const TensorView& actual, const TensorView& expected, const Rule& rule, const CompareOptions& options)
      : actual_(actual), expected_(expected), rule_(rule), options_(options), tiling_(actual, expected) {
    const double bytes =
        static_cast<double>(actual.size()) * static_cast<double>(size_of(actual.dtype) + size_of(expected.dtype));
    threads_ = static_cast<int>(std::min<std::int64_t>(threads_for(bytes, options.threads), tiling_.count()));
  }

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] const Tiling& tiling() const { return tiling_; }

  /// Calls `visit(thread, judge, tile, run)` for each tile until one call returns false. Returns whether none did.
  template <class Visit>
  bool run(const Visit& visit) const {
    // A thread takes neighbouring tiles, which keeps the processor's prefetching going.
    const std::int64_t batch = std::clamp<std::int64_t>(tiling_.count() / (8 * threads_), 1, 8);
    TaskQueue batches((tiling_.count() + batch - 1) / batch);
    std::atomic<bool> completed = true;
    const auto work = [&](int thread) {
      BlockJudge judge(rule_, actual_.dtype, expected_.dtype);
      TileReader actual(tiling_, actual_);
      TileReader expected(tiling_, expected_);
      while (const auto task = batches.take()) {
        const std::int64_t end = std::min((*task + 1) * batch, tiling_.count());
        for (std::int64_t number = *task * batch; number < end; ++number) {
          const Tile tile = tiling_.tile(number);
          if (visit(thread, judge, tile, Run{actual.read(tile), expected.read(tile), tile.size})) continue;
          completed = false;
          return batches.cancel();
        }
        if (thread == 0) report_progress(end);
      }
    };
    run_threads(threads_, batches, std::cref(work));
    return completed;
  }

 private:
  void report_progress(std::int64_t tiles) const {
    if (!options_.progress) return;
    const std::int64_t size = actual_.size();
    options_.progress(tiles == tiling_.count() ? size : size / tiling_.count() * tiles, size);
  }

  const TensorView& actual_;
  const TensorView& expected_;
  const Rule& rule_;
  const CompareOptions& options_;
  Tiling tiling_;
  int threads_;
};

bool is_worse(const Offender& a, const Offender& b) {
  return std::tie(a.ratio, a.distance, b.index) > std::tie(b.ratio, b.distance, a.index);
}

void rank(std::vector<Offender>& worst, const Offender& offender) {
  if (worst.size() == worst_kept) {
    if (!is_worse(offender, worst.back())) return;
    worst.pop_back();
  }
  worst.insert(std::ranges::upper_bound(worst, offender, is_worse), offender);
}

void count_special(SpecialCounts& counts, Number number) {
  if (is_nan(number)) {
    ++counts.nan;
  } else if (!is_finite(number)) {
    ++counts.infinite;
  }
}

/// Returns false if both values are finite after all, and only their distance overflowed.
bool note_non_finite(Survey& found, Number actual, Number expected, std::int64_t index) {
  if (is_finite(actual) && is_finite(expected)) return false;
  ++found.non_finite;
  found.first_non_finite = std::min(found.first_non_finite, index);
  count_special(found.actual, actual);
  count_special(found.expected, expected);
  return true;
}

/// An element within these three changes neither the list of the worst nor the tolerances needed. A tie with the last
/// of the worst goes to the lower index. The tolerances are rounded up later, by more than is let through here.
std::array<Tolerance, 3> records(const Survey& found, Tolerance rule, std::int64_t lowest_index) {
  constexpr double below = 1 - 0x1p-44;
  constexpr double above = 1 + 0x1p-44;
  Tolerance listed;
  if (found.worst.size() == worst_kept) {
    const auto [index, distance, ratio] = found.worst.back();
    if (std::isfinite(ratio)) listed = {rule.rtol * ratio * below, rule.atol * ratio * below};
    if (rule.rtol == 0) listed.atol = lowest_index > index ? distance : distance * below;
  }
  const Tolerance by_atol{rule.rtol, found.needed.atol * (rule.rtol == 0 ? 1 : above)};
  const Tolerance by_rtol =
      std::isinf(found.needed.rtol * above) ? Tolerance{0, HUGE_VAL} : Tolerance{found.needed.rtol * above, rule.atol};
  return {listed, by_atol, by_rtol};
}

void note_wrong(Survey& found, const BlockJudge& judge, Tolerance rule, std::span<const Position> positions,
                const std::int64_t* indices) {
  found.all_zero =
      found.all_zero && std::ranges::all_of(positions, [&](Position i) { return is_same(judge.actual(i), {}, false); });
  const std::int64_t lowest_index = rule.rtol == 0 ? std::ranges::min(std::span(indices, positions.size())) : 0;
  if (judge.is_within(records(found, rule, lowest_index))) return;
  for (std::size_t k = 0; k < positions.size(); ++k) {
    double distance = judge.distance(positions[k]);
    if (!std::isfinite(distance)) {
      if (note_non_finite(found, judge.actual(positions[k]), judge.expected(positions[k]), indices[k])) continue;
      distance = HUGE_VAL;
    }
    const double magnitude = judge.magnitude(positions[k]);
    const double rtol = (distance - rule.atol) / magnitude;
    const double ratio = distance / (rule.atol + rule.rtol * magnitude);
    found.needed = {std::max(found.needed.rtol, rtol), std::max(found.needed.atol, distance - rule.rtol * magnitude)};
    rank(found.worst, {indices[k], distance, std::isnan(ratio) ? HUGE_VAL : ratio});
  }
}

void merge(Survey& into, const Survey& part) {
  into.where.merge(part.where);
  into.totals = {into.totals.squared_error + part.totals.squared_error,
                 into.totals.squared_magnitude + part.totals.squared_magnitude,
                 std::max(into.totals.max_error, part.totals.max_error),
                 std::max(into.totals.max_magnitude, part.totals.max_magnitude),
                 std::max(into.totals.max_ulps, part.totals.max_ulps)};
  for (const Offender& offender : part.worst) rank(into.worst, offender);
  into.non_finite += part.non_finite;
  into.first_non_finite = std::min(into.first_non_finite, part.first_non_finite);
  into.actual = {into.actual.nan + part.actual.nan, into.actual.infinite + part.actual.infinite};
  into.expected = {into.expected.nan + part.expected.nan, into.expected.infinite + part.expected.infinite};
  into.all_zero = into.all_zero && part.all_zero;
  into.needed = {std::max(into.needed.rtol, part.needed.rtol), std::max(into.needed.atol, part.needed.atol)};
}

/// On cache lines of its own, as each thread writes to its part all the time.
struct alignas(128) ThreadSurvey {
  Survey found;
};

}  // namespace

bool all_pass(const TensorView& actual, const TensorView& expected, const Rule& rule, const CompareOptions& options) {
  return Pass(actual, expected, rule, options)
      .run([](int /*thread*/, BlockJudge& judge, const Tile& /*tile*/, Run run) { return judge.all_pass(run); });
}

double largest_magnitude(const TensorView& view, double enough, const CompareOptions& options) {
  const Rule rule{.equal_nan = true};
  const Pass pass(view, view, rule, options);
  std::vector<double> largest(pass.threads());
  pass.run([&](int thread, BlockJudge& judge, const Tile& /*tile*/, Run run) {
    ErrorTotals totals{.max_magnitude = largest[thread]};
    for (std::size_t start = 0; start < run.count && totals.max_magnitude <= enough; start += BlockJudge::block_size) {
      judge.judge(judge.slice(run, start, BlockJudge::block_size));
      judge.add_to(totals);
    }
    largest[thread] = totals.max_magnitude;
    return totals.max_magnitude <= enough;
  });
  return std::ranges::max(largest);
}

Number number_at(const TensorView& view, std::int64_t index) {
  alignas(16) std::array<std::byte, 16> element;
  copy_box(view, offset_of(view, index), {}, element.data());
  return read_number(element.data(), view.dtype);
}

Survey survey(const TensorView& actual, const TensorView& expected, const Rule& rule, const CompareOptions& options) {
  const Pass pass(actual, expected, rule, options);
  std::vector<ThreadSurvey> parts(pass.threads(), {{.where = Whereabouts(actual.shape)}});
  pass.run([&](int thread, BlockJudge& judge, const Tile& tile, Run run) {
    Survey& found = parts[thread].found;
    std::array<std::int64_t, BlockJudge::block_size> indices;
    for (std::size_t start = 0; start < run.count; start += BlockJudge::block_size) {
      const std::span<const Position> wrong = judge.judge(judge.slice(run, start, BlockJudge::block_size));
      judge.prefetch(judge.slice(run, std::min(start + BlockJudge::block_size, run.count), BlockJudge::block_size));
      judge.add_to(found.totals);
      if (wrong.empty()) continue;
      found.where.add(pass.tiling(), tile, start, wrong, indices.data());
      note_wrong(found, judge, rule.tolerance, wrong, indices.data());
    }
    return true;
  });
  for (std::size_t thread = 1; thread < parts.size(); ++thread) merge(parts[0].found, parts[thread].found);
  return std::move(parts[0].found);
}

}  // namespace opvet
