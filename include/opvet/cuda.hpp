#pragma once

// Tensors in the memory of a CUDA device. Including this needs no CUDA toolkit.

#include <stdexcept>
#include <utility>

#include "opvet/compare.hpp"
#include "opvet/cuda_stream.hpp"
#include "opvet/generate.hpp"

namespace opvet {

/// A CUDA call failed, there is no device, or opvet was built without CUDA.
struct CudaError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A tensor in device memory that somebody else owns.
struct CudaView {
  explicit CudaView(TensorView memory) : memory(std::move(memory)) {}

  template <Element T>
  CudaView(const T* data, Shape shape, Shape strides = {}) : memory(data, std::move(shape), std::move(strides)) {}

  template <DLPackTensor T>
  explicit CudaView(T tensor) {
    // Where the memory lies is asked of the driver.
    tensor.device.device_type = static_cast<decltype(tensor.device.device_type)>(1);
    memory = tensor;
  }

  TensorView memory;  ///< Its `data` is a device address.
};

/// Compares on the device, after the work that is queued on `stream`, and waits for the verdict. The Report is the one
/// that host copies would give; they are made only to diagnose a failure.
/// Throws CudaError, and std::invalid_argument for tensors that are not on one device.
Report compare(const CudaView& actual, const CudaView& expected, CudaStream stream, const CompareOptions& options = {});

/// Queues on `stream` the writing of `make_tensor`'s bytes into a contiguous tensor.
void fill_random(const CudaView& tensor, CudaStream stream, const GenerateOptions& options = {});

}  // namespace opvet
