#pragma once

#include "formats/tensors/stored_tensor.hpp"

namespace opvet {

/// Reads one serialised ONNX TensorProto, whose data may be raw, in a typed field, or in an external file at or below
/// the folder of `file.name`. Integers of 2 and 4 bits are widened to 8.
[[nodiscard]] StoredTensor read_onnx(const TensorFile& file);

}  // namespace opvet
