#include "formats/tensors/stored_tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet {

void TensorFile::refuse(std::string cause) const { throw InputError(name, std::move(cause)); }

void TensorFile::require_size(std::string_view what, const Shape& shape, std::size_t bits,
                              std::size_t available) const {
  if (shape.size() > max_rank) refuse(fmt::format("{} has more than the limit of {} axes", what, max_rank));
  // An axis of size 0 counts as 1 here, since the strides of an empty tensor must not overflow either.
  auto extent = static_cast<std::int64_t>(std::max<std::size_t>(bits, 8));
  for (const std::int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(extent, std::max<std::int64_t>(size, 1), &extent)) {
      refuse(fmt::format("{} has the impossible shape {}", what, to_string(shape)));
    }
  }
  const std::size_t needed = (element_count(shape) * bits + 7) / 8;
  if (available == needed) return;
  refuse(fmt::format("is {}: {} of shape {} needs {} bytes, but has {}",
                     available < needed ? "truncated" : "inconsistent", what, to_string(shape), needed, available));
}

std::optional<std::int64_t> parse_size(std::string_view text) {
  const std::optional<std::int64_t> size = parse_whole<std::int64_t>(text);
  return size >= 0 ? size : std::nullopt;
}

LoadedTensor tensor_over(Bytes data, DType dtype, const Shape& shape) {
  TensorView view(data.view.data(), dtype, shape);
  return {std::move(data), std::move(view)};
}

}  // namespace opvet
