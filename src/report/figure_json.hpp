#pragma once

#include <string>

#include "opvet/report.hpp"

namespace opvet {

/// The data of a figure for page/figures.js, as compact JSON. Its text is printable, and its numbers have five digits.
[[nodiscard]] std::string to_json(const Figure& figure);

}  // namespace opvet
