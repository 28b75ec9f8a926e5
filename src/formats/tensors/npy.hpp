#pragma once

#include <string_view>

#include "formats/tensors/stored_tensor.hpp"

namespace opvet {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Reads NumPy's .npy, versions 1 to 3, in either axis order and byte order. Object arrays, which are pickles, are
/// refused.
[[nodiscard]] LoadedTensor read_npy(const TensorFile& file);

}  // namespace opvet
