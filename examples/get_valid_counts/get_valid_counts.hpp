#pragma once

// The pre-pass of non-maximum suppression, as Apache TVM defines it: once right, and three times with a fault of a
// kind that its CUDA kernel had.

#include <cstdint>

namespace detection {

inline constexpr std::int64_t rows_per_block = 64;

/// All arrays are contiguous.
struct Arguments {
  const float* data;  ///< [batch, rows, width]
  std::int64_t batch;
  std::int64_t rows;
  std::int64_t width;
  float score_threshold;  ///< A row is kept if its score is above this,
  int id_index;           ///< and this is negative or the row's id is not.
  int score_index;

  std::int32_t* valid_count;  ///< [batch]
  float* kept;                ///< [batch, rows, width]: the kept rows in order, then -1.
  std::int32_t* indices;      ///< [batch, rows]: where they came from, then -1.
  std::int32_t* counts;       ///< Scratch, [batch, blocks()].

  [[nodiscard]] std::int64_t blocks() const { return (rows + rows_per_block - 1) / rows_per_block; }
};

/// Counts, scans and scatters, in a launch each.
void get_valid_counts(const Arguments& arguments);

/// Adds to the scratch counts without clearing them: right on fresh memory, wrong after other tests.
void get_valid_counts_dirty_scratch(const Arguments& arguments);

/// One launch both zeroes the total and adds to it.
void get_valid_counts_racy_counter(const Arguments& arguments);

/// Takes a barrier among a few blocks for one among all.
void get_valid_counts_partial_barrier(const Arguments& arguments);

}  // namespace detection
