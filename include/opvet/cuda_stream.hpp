#pragma once

struct CUstream_st;

namespace opvet {

/// Stands wherever a `cudaStream_t` does. The default is CUDA's legacy default stream.
struct CudaStream {
  CudaStream(CUstream_st* handle = nullptr) : handle(handle) {}
  operator CUstream_st*() const { return handle; }

  CUstream_st* handle;
};

}  // namespace opvet
