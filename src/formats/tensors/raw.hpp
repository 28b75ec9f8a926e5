#pragma once

#include "formats/tensors/stored_tensor.hpp"

namespace opvet {

/// Reads little-endian, row-major elements with no header, as the one dtype and the shape of the options say.
[[nodiscard]] LoadedTensor read_raw(const TensorFile& file);

}  // namespace opvet
