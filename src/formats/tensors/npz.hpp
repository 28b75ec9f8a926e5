#pragma once

#include <vector>

#include "formats/tensors/stored_tensor.hpp"

namespace opvet {

/// Reads NumPy's .npz: a zip archive of .npy files, stored or compressed, zip64 included. Loading a tensor verifies its
/// checksum. A PyTorch checkpoint, which is a zip archive around a pickle, is refused.
[[nodiscard]] std::vector<StoredTensor> read_npz(const TensorFile& file);

}  // namespace opvet
