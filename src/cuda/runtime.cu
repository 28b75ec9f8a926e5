// The only code that calls CUDA or runs on the device alone.

#include <cuda_runtime.h>

#include <algorithm>
#include <string>

#include "cuda/backend.hpp"
#include "cuda/draw.hpp"
#include "cuda/scan.hpp"
#include "opvet/cuda.hpp"

namespace opvet::gpu {
namespace {

constexpr int block_threads = 256;

__device__ std::int64_t thread_number() { return std::int64_t{blockIdx.x} * block_threads + threadIdx.x; }
__device__ std::int64_t thread_count() { return std::int64_t{gridDim.x} * block_threads; }

__global__ void __launch_bounds__(block_threads, 4) scan_kernel(const __grid_constant__ Scan scan) {
  Summary summary = run_thread(scan, thread_number(), thread_count());
  for (int lanes = 16; lanes > 0; lanes /= 2) summary = merged(summary, __shfl_down_sync(~0U, summary, lanes));
  if (threadIdx.x % 32 == 0) atomicMax(&scan.tally->summary, summary);
}

__global__ void draw_kernel(const Draw draw) { run_thread(draw, thread_number(), thread_count()); }

__device__ std::uint64_t nanoseconds_now() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void delay_kernel(std::uint64_t nanoseconds) {
  for (const std::uint64_t start = nanoseconds_now(); nanoseconds_now() - start < nanoseconds;) __nanosleep(1000);
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  throw CudaError(std::string(cudaGetErrorName(status)) + ": " + cudaGetErrorString(status));
}

class Event {
 public:
  Event() { check(cudaEventCreate(&event_)); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { cudaEventDestroy(event_); }
  operator cudaEvent_t() const { return event_; }

 private:
  cudaEvent_t event_ = nullptr;
};

class Runtime final : public Backend {
 public:
  Runtime() {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
      throw CudaError("no CUDA device is usable, which takes a GPU and a driver for CUDA " +
                      std::to_string(CUDART_VERSION / 1000) + " (" + cudaGetErrorName(status) + ")");
    }
  }

  int current_device() override {
    int device = 0;
    check(cudaGetDevice(&device));
    return device;
  }

  void select_device(int device) override { check(cudaSetDevice(device)); }

  std::optional<int> device_of(const void* address) override {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, address));
    const bool on_device = attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
    return on_device ? std::optional(attributes.device) : std::nullopt;
  }

  Memory allocate(std::size_t bytes) override {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    // Freeing fails only once the context is lost, which every other call reports.
    return {static_cast<std::byte*>(memory), [](std::byte* held) { cudaFree(held); }};
  }

  std::size_t cache_bytes() override { return attribute(cudaDevAttrL2CacheSize); }

  CudaStream side_stream() override {
    const std::scoped_lock lock(streams_mutex_);
    cudaStream_t& stream = side_streams_[current_device()];
    if (stream == nullptr) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
  }

  void copy(void* to, const void* from, std::size_t bytes, CudaStream stream) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
  }

  void clear(void* memory, std::size_t bytes, CudaStream stream) override {
    check(cudaMemsetAsync(memory, 0, bytes, stream));
  }

  void launch(const Scan& scan, CudaStream stream) override {
    start(scan_kernel, blocks_for(scan_kernel, scan.end - scan.first), block_threads, scan, stream);
  }

  void launch(const Draw& draw, CudaStream stream) override {
    start(draw_kernel, blocks_for(draw_kernel, draw.count), block_threads, draw, stream);
  }

  void delay(double seconds, CudaStream stream) override {
    start(delay_kernel, 1, 1, static_cast<std::uint64_t>(seconds * 1e9), stream);
  }

  bool is_idle(CudaStream stream) override {
    const cudaError_t status = cudaStreamQuery(stream);
    if (status != cudaErrorNotReady) check(status);
    return status == cudaSuccess;
  }

  void wait(CudaStream stream) override { check(cudaStreamSynchronize(stream)); }
  void wait_for_all() override { check(cudaDeviceSynchronize()); }

  double time(CudaStream stream, const std::function<void()>& queue_work) override {
    const Event before;
    const Event after;
    check(cudaEventRecord(before, stream));
    queue_work();
    check(cudaEventRecord(after, stream));
    check(cudaEventSynchronize(after));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, before, after));
    return milliseconds / 1e3;
  }

 private:
  int attribute(cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, current_device()));
    return value;
  }

  /// No more than the device runs at once, so that all finish together.
  template <class Work>
  int blocks_for(void (*kernel)(Work), std::int64_t items) {
    int resident = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, block_threads, 0));
    return std::min<std::int64_t>(items / block_threads + 1, resident * attribute(cudaDevAttrMultiProcessorCount));
  }

  /// Unlike <<<...>>> with cudaGetLastError, this cannot meet the error of an earlier call.
  template <class Work>
  static void start(void (*kernel)(Work), int blocks, int threads, Work work, CudaStream stream) {
    void* arguments[] = {&work};
    check(cudaLaunchKernel(kernel, dim3(blocks), dim3(threads), arguments, 0, stream));
  }

  std::mutex streams_mutex_;
  std::map<int, cudaStream_t> side_streams_;
};

}  // namespace

Backend& cuda_runtime() {
  // Never destroyed: by then the driver may be gone.
  static Runtime* const runtime = new Runtime;
  return *runtime;
}

}  // namespace opvet::gpu
