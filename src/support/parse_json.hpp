#pragma once

#include <string>
#include <string_view>

#include "opvet/value.hpp"

namespace opvet {

/// Every number becomes a double; bare NaN and Infinity are allowed. Throws an InputError about `source` for text that
/// is not JSON, or is nested over 100 deep.
[[nodiscard]] Value parse_json(std::string_view text, const std::string& source);

}  // namespace opvet
