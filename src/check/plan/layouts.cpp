#include "check/plan/layouts.hpp"

#include <algorithm>

namespace opvet::vetting {
namespace {

std::vector<Layout> layouts_of_rank(std::size_t rank, bool may_broadcast, bool huge_strides) {
  std::vector<Layout> layouts = {{Layout::shifted}};
  if (rank >= 1) layouts.push_back({Layout::strided});
  if (rank >= 2) layouts.insert(layouts.end(), {{Layout::transposed}, {Layout::padded}});
  if (rank >= 3) layouts.push_back({Layout::channels_last});
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (may_broadcast) layouts.push_back({Layout::broadcast, static_cast<std::uint8_t>(axis)});
    if (huge_strides) layouts.push_back({Layout::huge, static_cast<std::uint8_t>(axis)});
  }
  return layouts;
}

/// Dense strides with one axis moved to the fastest place.
Shape with_fastest(Shape shape, std::size_t axis) {
  std::rotate(shape.begin() + axis, shape.begin() + axis + 1, shape.end());
  Shape strides = contiguous_strides(shape);
  std::rotate(strides.begin() + axis, strides.end() - 1, strides.end());
  return strides;
}

/// Dense strides for the other axes, and this one for `axis`.
Shape with_stride(Shape shape, std::size_t axis, std::int64_t stride) {
  shape[axis] = 1;
  Shape strides = contiguous_strides(shape);
  strides[axis] = stride;
  return strides;
}

}  // namespace

std::vector<std::vector<Layout>> unusual_layouts(const Problem& problem) {
  std::vector<std::vector<Layout>> possible;
  const auto rank = [](const Item& item) { return item.axes ? item.axes->size() : 2; };
  const bool huge = problem.options.huge_strides;
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    const Input& input = problem.inputs[i];
    const bool may_broadcast = input.is_free() && input.axes && !problem.is_overwritten(i);
    possible.push_back(input.scalar ? std::vector<Layout>() : layouts_of_rank(rank(input), may_broadcast, huge));
  }
  for (const Output& output : problem.outputs) {
    const bool ours = problem.kernel_fills_outputs() && !output.in_place;
    possible.push_back(ours ? layouts_of_rank(rank(output), false, huge) : std::vector<Layout>());
  }
  return possible;
}

Shape strides_of(const Shape& shape, Layout layout) {
  const std::size_t rank = shape.size();
  if (layout.kind == Layout::transposed && rank >= 2) return with_fastest(shape, rank - 2);
  if (layout.kind == Layout::channels_last && rank >= 3) return with_fastest(shape, rank == 3 ? 0 : 1);
  if (layout.kind == Layout::strided) return contiguous_strides(shape, 2);
  if (layout.kind == Layout::broadcast && layout.axis < rank) return with_stride(shape, layout.axis, 0);
  if (layout.kind == Layout::huge && layout.axis < rank && shape[layout.axis] > 1) {
    // The last index lands past 2^31 elements.
    return with_stride(shape, layout.axis, (std::int64_t{1} << 31) / (shape[layout.axis] - 1) / 64 * 64 + 4096);
  }
  Shape padded = shape;
  if (layout.kind == Layout::padded && rank >= 2) padded.back() += 3;
  return contiguous_strides(padded);
}

}  // namespace opvet::vetting
