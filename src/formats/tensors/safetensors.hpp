#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "formats/tensors/stored_tensor.hpp"
#include "opvet/tensor.hpp"

namespace opvet {

/// Reads .safetensors. As the format demands, the tensors must cover the data with no gap and no overlap.
[[nodiscard]] std::vector<StoredTensor> read_safetensors(const TensorFile& file);

/// Writes tensors of any strides in row-major order, atomically. The format has no complex128, which is stored as
/// float64 with a last axis of 2, and cannot pack an odd number of float4 values, whose bits are stored as uint8.
/// Throws InputError when the file cannot be written, and std::invalid_argument for a repeated or reserved name.
void write_safetensors(const std::filesystem::path& path,
                       const std::vector<std::pair<std::string, TensorView>>& tensors,
                       const std::map<std::string, std::string>& metadata);

}  // namespace opvet
