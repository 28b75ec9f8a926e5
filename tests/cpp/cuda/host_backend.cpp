#include "host_backend.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "cuda/draw.hpp"
#include "cuda/scan.hpp"
#include "opvet/cuda.hpp"

namespace opvet::gpu {
namespace {

/// Odd, so that no share of the work comes out even by luck.
constexpr std::int64_t threads = 37;

constexpr int read_write = PROT_READ | PROT_WRITE;

}  // namespace

HostBackend::HostBackend() { replace_backend(this); }
HostBackend::~HostBackend() { replace_backend(nullptr); }

void HostBackend::enter() {
  if (!sticky_error_.empty()) throw CudaError(sticky_error_);
  if (calls++ == failing_call) throw CudaError("cudaErrorUnknown: unknown error");
}

void HostBackend::protect(int access) const {
  if (exposed_) return;
  for (const auto& [start, block] : *blocks_) ::mprotect(start, block.bytes, access);
}

void HostBackend::expose_memory() {
  protect(read_write);
  exposed_ = true;
}

void HostBackend::drain(CudaStream stream) {
  const std::deque<std::function<void()>> queued = std::exchange(streams_[stream], {});
  if (queued.empty()) return;
  protect(read_write);
  try {
    for (const std::function<void()>& work : queued) work();
  } catch (const CudaError& error) {
    sticky_error_ = error.what();
  }
  protect(PROT_NONE);
}

void HostBackend::submit(CudaStream stream, std::function<void()> work) {
  enter();
  queue(stream, std::move(work));
}

void HostBackend::queue(CudaStream stream, std::function<void()> work) {
  streams_[stream].push_back(std::move(work));
  if (stream.handle == nullptr || launches_block) drain(stream);
}

int HostBackend::current_device() {
  enter();
  return device_;
}

void HostBackend::select_device(int device) {
  enter();
  device_ = device;
}

std::optional<int> HostBackend::device_of(const void* address) {
  auto after = blocks_->upper_bound(address);
  if (after == blocks_->begin()) return std::nullopt;
  const auto& [start, block] = *--after;
  return address < start + block.bytes ? std::optional(block.device) : std::nullopt;
}

Memory HostBackend::allocate(std::size_t bytes) {
  enter();
  bytes_allocated += bytes;
  auto* start = static_cast<std::byte*>(::mmap(nullptr, bytes, read_write, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(start, 0xA5, std::min<std::size_t>(bytes, 4096));
  if (!exposed_) ::mprotect(start, bytes, PROT_NONE);
  (*blocks_)[start] = {bytes, device_};
  return {start, [blocks = blocks_, bytes](std::byte* held) {
            blocks->erase(held);
            ::munmap(held, bytes);
          }};
}

CudaStream HostBackend::side_stream() {
  enter();
  return reinterpret_cast<CUstream_st*>(this);
}

void HostBackend::copy(void* to, const void* from, std::size_t bytes, CudaStream stream) {
  if (!device_of(to)) {
    bytes_to_host += bytes;
    tensors_to_host += std::ranges::count(watched, std::prev(blocks_->upper_bound(from))->first);
  }
  submit(stream, [=] { std::memcpy(to, from, bytes); });
}

void HostBackend::clear(void* memory, std::size_t bytes, CudaStream stream) {
  bytes_cleared += bytes;
  submit(stream, [=] { std::memset(memory, 0, bytes); });
}

void HostBackend::launch(const Scan& scan, CudaStream stream) {
  submit(stream, [this, scan, device = device_] {
    if (device_of(scan.actual.data) != device || device_of(scan.tally) != device) {
      throw CudaError("cudaErrorIllegalAddress: the memory is another device's");
    }
    for (std::int64_t thread = threads; thread-- > 0;) {
      scan.tally->summary = merged(scan.tally->summary, run_thread(scan, thread, threads));
    }
  });
}

void HostBackend::launch(const Draw& draw, CudaStream stream) {
  submit(stream, [draw] {
    for (std::int64_t thread = threads; thread-- > 0;) run_thread(draw, thread, threads);
  });
}

void HostBackend::delay(double seconds, CudaStream stream) {
  submit(stream, [this, seconds] { now += seconds; });
}

bool HostBackend::is_idle(CudaStream stream) {
  enter();
  return streams_[stream].empty();
}

void HostBackend::wait(CudaStream stream) {
  drain(stream);
  enter();
}

void HostBackend::wait_for_all() {
  for (const auto& [stream, queued] : streams_) drain(stream);
  enter();
}

double HostBackend::time(CudaStream stream, const std::function<void()>& queue_work) {
  wait(stream);
  const double start = now;
  queue_work();
  wait(stream);
  return now - start;
}

}  // namespace opvet::gpu

// For the Python tests, which load this with ctypes.
extern "C" {
using opvet::gpu::HostBackend;

HostBackend* host_backend_start() {
  auto* backend = new HostBackend;
  backend->expose_memory();
  return backend;
}

void host_backend_stop(HostBackend* backend) { delete backend; }
void host_backend_wait(HostBackend* backend, CUstream_st* stream) { backend->wait(stream); }
void host_backend_delay(HostBackend* backend, double seconds) { backend->delay(seconds, {}); }
std::size_t host_backend_bytes_to_host(HostBackend* backend) { return backend->bytes_to_host; }

/// The memory lasts as long as the process.
std::byte* host_backend_allocate(HostBackend* backend, std::size_t bytes) {
  static std::deque<opvet::gpu::Memory> kept;
  return kept.emplace_back(backend->allocate(bytes)).get();
}
}
