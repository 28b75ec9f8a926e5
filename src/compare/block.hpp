#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "compare/rule.hpp"
#include "compare/vector_loops.hpp"

namespace opvet {

/// The same elements of both sides, each as an aligned, plainly encoded run.
struct Run {
  const std::byte* actual;
  const std::byte* expected;
  std::size_t count;
};

/// The value of one aligned, plainly encoded element.
[[nodiscard]] Number read_number(const void* element, DType dtype);

/// Applies a Rule to runs of elements, in three stages of rising cost: a screen in the dtype's own width, distances in
/// doubles, and the exact rule for the few that come too close to the bound to call. One thread uses it at a time.
class BlockJudge {
 public:
  /// Small enough that the measures of a block stay in the first-level cache.
  static constexpr std::size_t block_size = 512;

  BlockJudge(const Rule& rule, DType actual, DType expected);

  [[nodiscard]] Run slice(Run run, std::size_t first, std::size_t most) const;

  /// Asks the processor to start loading a run.
  void prefetch(Run run) const;

  /// Takes a run of any length.
  [[nodiscard]] bool all_pass(Run run);

  /// Measures at most a block, and returns the positions that break the rule, in rising order.
  std::span<const Position> judge(Run block);

  // About the block judged last.
  void add_to(ErrorTotals& totals);
  [[nodiscard]] bool is_within(std::span<const Tolerance, 3> limits) const;
  [[nodiscard]] Number actual(std::size_t i) const { return number(block_.actual, actual_dtype_, actual_, i); }
  [[nodiscard]] Number expected(std::size_t i) const { return number(block_.expected, expected_dtype_, expected_, i); }
  [[nodiscard]] double magnitude(std::size_t i) const { return magnitude_[i]; }

  /// In the unit of the rule's tolerance. Not finite where a value is not.
  [[nodiscard]] double distance(std::size_t i) const { return distance_[i]; }

 private:
  using Parts = std::array<double, 2 * block_size>;
  using Measures = std::array<double, block_size>;

  [[nodiscard]] Number number(const std::byte* stored, DType dtype, const Parts& widened, std::size_t i) const {
    if (dtype == DType::int64 || dtype == DType::uint64) return read_number(stored + i * sizeof(std::int64_t), dtype);
    return parts_ == 1 ? Number{widened[i]} : Number{widened[2 * i], widened[2 * i + 1]};
  }

  [[nodiscard]] bool passes_screen(Run run) const;
  void widen(const std::byte* from, DType dtype, Parts& out) const;
  void measure_errors();
  void mend_errors();
  void count_ulps();
  void measure_distances();
  [[nodiscard]] bool is_wrong(std::size_t i) const;

  Rule rule_;
  DType actual_dtype_;
  DType expected_dtype_;
  std::size_t actual_width_;
  std::size_t expected_width_;
  std::size_t parts_;
  Tolerance lower_;  ///< A distance within this surely passes,
  Tolerance upper_;  ///< and a finite one beyond this surely fails.

  Run block_{};
  const double* distance_ = nullptr;
  alignas(64) Parts actual_;
  alignas(64) Parts expected_;
  alignas(64) Parts ulps_;
  alignas(64) Measures error_;
  alignas(64) Measures magnitude_;
  alignas(64) Measures own_distance_;
  std::array<Position, block_size> positions_;
};

}  // namespace opvet
