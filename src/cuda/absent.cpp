// Stands in for runtime.cu where that is not built.

#include "cuda/backend.hpp"
#include "opvet/cuda.hpp"

namespace opvet::gpu {

Backend& cuda_runtime() {
  throw CudaError("opvet was built without CUDA; build it again with nvcc 12 or later on the PATH and OPVET_CUDA=ON");
}

}  // namespace opvet::gpu
