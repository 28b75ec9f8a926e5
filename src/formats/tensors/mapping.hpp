#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "support/file.hpp"

namespace opvet {

/// The first `size` bytes of a file, read-only. `path` is the subject of its errors.
[[nodiscard]] std::shared_ptr<const char> map_bytes(const Descriptor& file, std::size_t size,
                                                    const std::filesystem::path& path);

/// Calls `read`, which must let go of all that it maps. If another process cuts one of those files short meanwhile,
/// this throws an InputError about it, where SIGBUS would end the process. One call may run at a time.
void guarding_mappings(const std::function<void()>& read);

}  // namespace opvet
