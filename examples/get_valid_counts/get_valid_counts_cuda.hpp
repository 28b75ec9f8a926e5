#pragma once

// The same four versions in CUDA. The arrays are in device memory, and each call only queues its launches.
// A launch that is refused throws std::runtime_error.

#include "get_valid_counts.hpp"

struct CUstream_st;

namespace detection::gpu {

void get_valid_counts(const Arguments& arguments, CUstream_st* stream);
void get_valid_counts_dirty_scratch(const Arguments& arguments, CUstream_st* stream);
void get_valid_counts_racy_counter(const Arguments& arguments, CUstream_st* stream);
void get_valid_counts_partial_barrier(const Arguments& arguments, CUstream_st* stream);

}  // namespace detection::gpu
