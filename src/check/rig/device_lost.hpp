#pragma once

#include <string>

#include "opvet/cuda.hpp"

namespace opvet::vetting {

/// A CUDA call failed during a check. It is no std::exception, so nothing takes it for a callable's own error.
struct DeviceLost {
  enum Culprit { kernel, reference, nobody } culprit;
  std::string error;
};

/// Turns what CUDA reports during `step` into DeviceLost.
void blaming(DeviceLost::Culprit culprit, auto step) {
  try {
    step();
  } catch (const CudaError& error) {
    throw DeviceLost{culprit, error.what()};  // NOLINT(bugprone-std-exception-baseclass)
  }
}

}  // namespace opvet::vetting
