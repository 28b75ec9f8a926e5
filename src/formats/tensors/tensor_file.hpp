#pragma once

#include <filesystem>
#include <vector>

#include "formats/tensors/stored_tensor.hpp"

namespace opvet {

/// The tensors of a file in any format, which its first bytes or else its extension tell. Throws InputError.
[[nodiscard]] std::vector<StoredTensor> read_tensor_file(const TensorFile& file);

/// Whether the extension is one for tensors, readable or not. In a folder, other files are left out.
[[nodiscard]] bool has_tensor_extension(const std::filesystem::path& path);

}  // namespace opvet
