#pragma once

#include "bindings.hpp"
#include "opvet/cuda.hpp"

namespace opvet::python {

/// A Python array in device memory. Destroy it while holding the GIL.
struct CudaArray {
  CudaView view;
  nb::object owner;
};

/// Takes what `_export` in _cuda.py gives: a DLPack capsule, or the description of a PyTorch tensor.
CudaArray take_cuda_array(nb::handle exported);

inline CudaStream stream_at(std::uintptr_t address) { return reinterpret_cast<CUstream_st*>(address); }

}  // namespace opvet::python
