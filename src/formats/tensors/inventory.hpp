#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/tensors/stored_tensor.hpp"
#include "support/input_error.hpp"

namespace opvet {

struct ListedTensor : StoredTensor {
  std::string file;  ///< Relative to the folder that was listed; empty when a file was.
  bool alone_in_file = false;
};

/// What one side of a comparison holds.
struct Inventory {
  std::filesystem::path path;
  std::vector<ListedTensor> tensors;
  std::vector<InputError> unreadable;
  std::vector<std::string> left_out;  ///< Files of a folder that are not named as tensor files are.
};

/// Lists the tensors of a file, or of a folder and those below it, in order of their files' names. Hidden files are
/// left out. No tensor is loaded.
[[nodiscard]] Inventory take_inventory(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace opvet
