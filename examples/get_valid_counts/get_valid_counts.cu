#include <cub/block/block_scan.cuh>
#include <stdexcept>

#include "get_valid_counts_cuda.hpp"

namespace detection::gpu {
namespace {

using std::int32_t;
using std::int64_t;

constexpr int threads = rows_per_block;
using BlockScan = cub::BlockScan<int32_t, threads>;

/// The row that one thread looks after. A block has `threads` neighbouring rows of one image.
class Row {
 public:
  __device__ Row(const Arguments& a, int64_t blocks)
      : image(blockIdx.x / blocks), a_(a), row_(blockIdx.x % blocks * threads + threadIdx.x) {}

  const int64_t image;

  [[nodiscard]] __device__ bool is_first() const { return row_ == 0; }

  [[nodiscard]] __device__ bool is_kept() const {
    if (row_ >= a_.rows) return false;
    const float* values = a_.data + at(row_) * a_.width;
    return values[a_.score_index] > a_.score_threshold && (a_.id_index < 0 || values[a_.id_index] >= 0);
  }

  __device__ void clear_outputs() const {
    if (row_ >= a_.rows) return;
    for (int64_t column = 0; column < a_.width; ++column) a_.kept[at(row_) * a_.width + column] = -1;
    a_.indices[at(row_)] = -1;
  }

  /// The whole block must call it. Its kept rows go, in order, to the slots from `first_slot` on.
  __device__ void scatter(int64_t first_slot) const {
    __shared__ BlockScan::TempStorage storage;
    int32_t before = 0;
    BlockScan(storage).ExclusiveSum(is_kept() ? 1 : 0, before);
    const int64_t slot = first_slot + before;
    if (!is_kept() || slot < 0 || slot >= a_.rows) return;
    for (int64_t column = 0; column < a_.width; ++column) {
      a_.kept[at(slot) * a_.width + column] = a_.data[at(row_) * a_.width + column];
    }
    a_.indices[at(slot)] = static_cast<int32_t>(row_);
  }

 private:
  [[nodiscard]] __device__ int64_t at(int64_t row) const { return image * a_.rows + row; }

  const Arguments& a_;
  int64_t row_;
};

/// Clears the block's outputs, and gives every thread the number of rows that the block keeps.
__device__ int32_t clear_and_count(const Row& row) {
  row.clear_outputs();
  return __syncthreads_count(row.is_kept());
}

__global__ void count(Arguments a, int64_t blocks) {
  const int32_t kept = clear_and_count(Row(a, blocks));
  if (threadIdx.x == 0) a.counts[blockIdx.x] = kept;
}

/// One block an image. Turns each block's count into its first slot.
__global__ void scan(Arguments a, int64_t blocks) {
  __shared__ BlockScan::TempStorage storage;
  int32_t* counts = a.counts + blockIdx.x * blocks;
  int32_t total = 0;
  for (int64_t i = threadIdx.x; i - threadIdx.x < blocks; i += threads) {
    int32_t before = 0;
    int32_t sum = 0;
    BlockScan(storage).ExclusiveSum(i < blocks ? counts[i] : 0, before, sum);
    if (i < blocks) counts[i] = total + before;
    total += sum;
    __syncthreads();
  }
  if (threadIdx.x == 0) a.valid_count[blockIdx.x] = total;
}

__global__ void scatter(Arguments a, int64_t blocks) { Row(a, blocks).scatter(a.counts[blockIdx.x]); }

__global__ void add_to_count(Arguments a, int64_t blocks) {
  const int32_t kept = clear_and_count(Row(a, blocks));
  if (threadIdx.x == 0) a.counts[blockIdx.x] += kept;
}

__global__ void scatter_and_total(Arguments a, int64_t blocks) {
  const Row row(a, blocks);
  row.scatter(a.counts[blockIdx.x]);
  const int32_t kept = __syncthreads_count(row.is_kept());
  if (row.is_first()) atomicExch(&a.valid_count[row.image], 0);
  if (threadIdx.x == 0) atomicAdd(&a.valid_count[row.image], kept);
}

__global__ void clear(Arguments a, int64_t blocks) {
  Row(a, blocks).clear_outputs();
  if (threadIdx.x == 0) a.counts[blockIdx.x] = 0;
}

__global__ void count_and_scatter(Arguments a, int64_t blocks) {
  const Row row(a, blocks);
  volatile int32_t* counts = a.counts;
  const int32_t kept = __syncthreads_count(row.is_kept());
  if (threadIdx.x == 0) counts[blockIdx.x] = kept;
  __syncthreads();  // This block has counted. The sum below takes it that every block has.
  int64_t slot = 0;
  for (int64_t before = blockIdx.x; before-- > row.image * blocks;) slot += counts[before];
  row.scatter(slot);
}

using Kernel = void (*)(Arguments, int64_t);

void launch(const Arguments& a, cudaStream_t stream, std::initializer_list<Kernel> kernels) {
  for (const Kernel kernel : kernels) {
    // All along x, since a grid's y ends at 65,535.
    const int64_t grid = kernel == scan ? a.batch : a.batch * a.blocks();
    if (grid == 0) continue;
    kernel<<<grid, threads, 0, stream>>>(a, a.blocks());
    if (const cudaError_t status = cudaGetLastError()) throw std::runtime_error(cudaGetErrorString(status));
  }
}

}  // namespace

void get_valid_counts(const Arguments& a, cudaStream_t stream) { launch(a, stream, {count, scan, scatter}); }

void get_valid_counts_dirty_scratch(const Arguments& a, cudaStream_t stream) {
  launch(a, stream, {add_to_count, scan, scatter});
}

void get_valid_counts_racy_counter(const Arguments& a, cudaStream_t stream) {
  launch(a, stream, {count, scan, scatter_and_total});
}

void get_valid_counts_partial_barrier(const Arguments& a, cudaStream_t stream) {
  launch(a, stream, {clear, count_and_scatter, scan});
}

}  // namespace detection::gpu
