#pragma once

#include <functional>
#include <opvet/cuda_stream.hpp>
#include <string>

#include "get_valid_counts.hpp"

namespace detection {

using Version = std::function<void(const Arguments&, opvet::CudaStream)>;

struct Versions {
  Version right;
  Version dirty_scratch;
  Version racy_counter;
  Version partial_barrier;
};

/// Prints the Report of each. Returns 0 only if the right one passes and each faulty one fails for its own reason.
int vet_all(const Versions& versions, const std::string& device);

}  // namespace detection
