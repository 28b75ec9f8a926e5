#pragma once

#include <vector>

#include "check/plan/case.hpp"

namespace opvet::vetting {

/// For each input and output, the layouts besides contiguous that opvet could give it.
[[nodiscard]] std::vector<std::vector<Layout>> unusual_layouts(const Problem& problem);

/// The strides, in elements, of a shape in a layout other than `example`. A layout that needs an axis which the shape
/// lacks is contiguous.
[[nodiscard]] Shape strides_of(const Shape& shape, Layout layout);

}  // namespace opvet::vetting
