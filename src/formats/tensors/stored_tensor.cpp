#include "formats/tensors/stored_tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/input_error.hpp"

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

LoadedTensor tensor_over(Bytes data, DType dtype, const Shape& shape) {
  TensorView view(data.view.data(), dtype, shape);
  return {std::move(data), std::move(view)};
}

Bytes unpack_bits(std::string_view packed, std::int64_t count, unsigned bits, bool sign_extend) {
  const unsigned mask = (1U << bits) - 1;
  const unsigned sign = sign_extend ? 1U << (bits - 1) : 0;
  Spool spool;
  std::array<char, 65536> block;
  for (std::int64_t done = 0; done < count; done += std::ssize(block)) {
    const auto length = static_cast<std::size_t>(std::min<std::int64_t>(std::ssize(block), count - done));
    for (std::size_t i = 0; i < length; ++i) {
      const std::size_t position = (done + i) * bits;
      const unsigned value = (static_cast<unsigned char>(packed[position / 8]) >> (position % 8)) & mask;
      block[i] = static_cast<char>((value ^ sign) - sign);
    }
    spool.append({block.data(), length});
  }
  return std::move(spool).finish();
}

}  // namespace opvet
