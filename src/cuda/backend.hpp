#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "opvet/cuda_stream.hpp"

namespace opvet::gpu {

struct Scan;
struct Draw;

using Memory = std::shared_ptr<std::byte>;

/// All that opvet asks of CUDA. Calls act on the thread's current device, and throw CudaError on any failure.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual int current_device() = 0;
  virtual void select_device(int device) = 0;

  /// Absent for host memory.
  [[nodiscard]] virtual std::optional<int> device_of(const void* address) = 0;

  /// Aligned to 256 bytes.
  [[nodiscard]] virtual Memory allocate(std::size_t bytes) = 0;
  [[nodiscard]] virtual std::size_t cache_bytes() = 0;

  /// A stream that does not wait for the default one, nor the default one for it. It is never destroyed.
  [[nodiscard]] virtual CudaStream side_stream() = 0;

  // These queue work. Host memory that is copied from or to must stay as it is until the stream has been waited for.
  virtual void copy(void* to, const void* from, std::size_t bytes, CudaStream stream) = 0;
  virtual void clear(void* memory, std::size_t bytes, CudaStream stream) = 0;
  virtual void launch(const Scan& scan, CudaStream stream) = 0;
  virtual void launch(const Draw& draw, CudaStream stream) = 0;
  virtual void delay(double seconds, CudaStream stream) = 0;

  [[nodiscard]] virtual bool is_idle(CudaStream stream) = 0;
  virtual void wait(CudaStream stream) = 0;
  virtual void wait_for_all() = 0;

  /// The seconds between two events on the stream, recorded before and after `queue_work`.
  [[nodiscard]] virtual double time(CudaStream stream, const std::function<void()>& queue_work) = 0;

  /// Returns when the copy is done.
  void copy_now(void* to, const void* from, std::size_t bytes, CudaStream stream = {});

  /// Working memory on the current device, for as long as this lives. It is kept for the next user, because freeing
  /// memory waits for every stream.
  struct Scratch {
    static constexpr std::size_t bytes = 1 << 20;

    std::unique_lock<std::mutex> lock;
    std::byte* data;
  };
  [[nodiscard]] Scratch borrow_scratch();

 private:
  std::mutex mutex_;
  std::map<int, Memory> scratch_;
};

/// The CUDA runtime. In a build without it, this throws a CudaError that names the build option.
[[nodiscard]] Backend& cuda_runtime();

/// The CUDA runtime, unless a test has replaced it.
[[nodiscard]] Backend& backend();

/// Null puts the CUDA runtime back.
void replace_backend(Backend* replacement);

/// Makes a device current for as long as it lives.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int before_;
  int device_;
};

/// Throws std::invalid_argument for host memory.
[[nodiscard]] int device_holding(const void* address);

}  // namespace opvet::gpu
