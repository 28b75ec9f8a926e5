#pragma once

#include <string>
#include <string_view>

#include "opvet/machine.hpp"

namespace opvet {

/// Reads the text of /proc/cpuinfo or lscpu, for x86-64 or AArch64. Where cores differ, the model is the first one's
/// and the features are those that all have. Throws an InputError about `source`.
[[nodiscard]] Machine parse_cpuinfo(std::string_view text, const std::string& source);

}  // namespace opvet
