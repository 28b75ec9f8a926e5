#pragma once

#include <filesystem>

#include "formats/tensors/stored_tensor.hpp"
#include "opvet/compare.hpp"

namespace opvet {

/// Compares the tensors of two files or folders, one pair at a time, with progress on a terminal. What cannot be read
/// becomes an invalid finding, and the rest is still compared. Throws std::invalid_argument for contradictory options,
/// and InputError for a file that shrinks meanwhile.
Report compare_files(const std::filesystem::path& actual, const std::filesystem::path& expected, ReadOptions reading,
                     CompareOptions rules);

}  // namespace opvet
