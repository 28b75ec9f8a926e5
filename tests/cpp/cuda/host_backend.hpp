#pragma once

#include <deque>
#include <string>
#include <vector>

#include "cuda/backend.hpp"

namespace opvet::gpu {

/// Plays a CUDA device on the CPU, and is the back end for as long as it lives.
///
/// Its memory faults when touched outside queued work. It takes the least forgiving schedule that CUDA allows: work on
/// the default stream runs at once, and work on any other only when that stream is waited for.
class HostBackend final : public Backend {
 public:
  HostBackend();
  ~HostBackend() override;

  /// A kernel launch. If `work` throws CudaError, that error is sticky.
  void queue(CudaStream stream, std::function<void()> work);

  /// Lets code that cannot queue its work, such as PyTorch's, touch the memory at any time.
  void expose_memory();

  void discard_queued_work() { streams_.clear(); }

  [[nodiscard]] CudaStream third_stream() { return reinterpret_cast<CUstream_st*>(&streams_); }

  bool launches_block = false;     ///< As under CUDA_LAUNCH_BLOCKING.
  std::int64_t calls = 0;          ///< Of the interface.
  std::int64_t failing_call = -1;  ///< The call with this number fails, and only that one.
  std::size_t bytes_to_host = 0;
  std::vector<const void*> watched;  ///< The starts of some allocations,
  int tensors_to_host = 0;           ///< and how many copies to the host came from those.
  std::size_t bytes_allocated = 0;
  std::size_t bytes_cleared = 0;
  double now = 0;  ///< The device's clock, which work may move on.

  int current_device() override;
  void select_device(int device) override;
  std::optional<int> device_of(const void* address) override;
  Memory allocate(std::size_t bytes) override;
  std::size_t cache_bytes() override { return 4096; }
  CudaStream side_stream() override;
  void copy(void* to, const void* from, std::size_t bytes, CudaStream stream) override;
  void clear(void* memory, std::size_t bytes, CudaStream stream) override;
  void launch(const Scan& scan, CudaStream stream) override;
  void launch(const Draw& draw, CudaStream stream) override;
  void delay(double seconds, CudaStream stream) override;
  bool is_idle(CudaStream stream) override;
  void wait(CudaStream stream) override;
  void wait_for_all() override;
  double time(CudaStream stream, const std::function<void()>& queue_work) override;

 private:
  struct Block {
    std::size_t bytes;
    int device;
  };
  using Blocks = std::map<std::byte*, Block, std::less<>>;

  void enter();
  void submit(CudaStream stream, std::function<void()> work);
  void drain(CudaStream stream);
  void protect(int access) const;

  std::shared_ptr<Blocks> blocks_ = std::make_shared<Blocks>();  ///< Memory may outlive the device.
  std::map<CUstream_st*, std::deque<std::function<void()>>> streams_;
  std::string sticky_error_;
  int device_ = 0;
  bool exposed_ = false;
};

}  // namespace opvet::gpu
