#pragma once

#include <string>

#include "opvet/value.hpp"

namespace opvet {

/// Strict JSON, indented, with each list on one line. Invalid UTF-8 is replaced, and non-finite numbers are strings.
[[nodiscard]] std::string to_json(const Value& value);

}  // namespace opvet
