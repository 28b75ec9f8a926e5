#include "tensor/copy.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "tensor/convert.hpp"

namespace opvet {
namespace {

using Byte = unsigned char;
using Axes = std::span<const CopyAxis>;

/// Puts the destination's slowest axis first, and joins the axes that step as one.
Axes simplify(std::span<CopyAxis> axes) {
  std::ranges::sort(axes, std::greater(), [](const CopyAxis& axis) { return std::abs(axis.to_stride); });
  std::size_t kept = 0;
  for (const CopyAxis axis : axes) {
    if (axis.size == 1) continue;
    if (kept > 0 && axes[kept - 1].from_stride == axis.size * axis.from_stride &&
        axes[kept - 1].to_stride == axis.size * axis.to_stride) {
      axes[kept - 1] = {axes[kept - 1].size * axis.size, axis.from_stride, axis.to_stride};
    } else {
      axes[kept++] = axis;
    }
  }
  return axes.first(kept);
}

/// Calls `visit(from offset, to offset)` for each index of the axes.
template <class Visit>
void for_each_offset(Axes axes, std::int64_t from, std::int64_t to, const Visit& visit) {
  if (axes.empty()) return visit(from, to);
  const auto [size, from_stride, to_stride] = axes.front();
  for (std::int64_t i = 0; i < size; ++i, from += from_stride, to += to_stride) {
    if (axes.size() == 1) {
      visit(from, to);
    } else {
      for_each_offset(axes.subspan(1), from, to, visit);
    }
  }
}

using Vector = Byte __attribute__((vector_size(16)));

/// Alternates the elements of one half of `a` with those of the same half of `b`.
template <int Width, int Half, int... I>
Vector interleave(Vector a, Vector b, std::integer_sequence<int, I...> /*bytes*/) {
  return __builtin_shufflevector(a, b, (Half * 8 + I / Width % 2 * 16 + I / (2 * Width) * Width + I % Width)...);
}

/// Fills whole vectors of a dense row from elements `Step` apart, and returns how many elements that was.
template <int Width, int Step, int... I>
std::int64_t copy_vectors(const Byte* from, Byte* to, std::int64_t size, std::integer_sequence<int, I...> bytes) {
  constexpr int lanes = 16 / Width;
  Vector values = {from[I % Width]...};
  std::int64_t i = 0;
  // The last element is left out, since the gap after it may not be there to read.
  for (; i + lanes < size; i += lanes) {
    if constexpr (Step == 2) {
      Vector first, second;
      std::memcpy(&first, from + 2 * i * Width, sizeof(Vector));
      std::memcpy(&second, from + 2 * i * Width + sizeof(Vector), sizeof(Vector));
      if constexpr (Width == 2) {
        // SSE2 lacks this shuffle, but three rounds of interleaving come to the same.
#pragma GCC unroll 3
        for (int round = 0; round < 3; ++round) {
          const Vector high = interleave<Width, 1>(first, second, bytes);
          first = interleave<Width, 0>(first, second, bytes);
          second = high;
        }
        values = first;
      } else {
        values = __builtin_shufflevector(first, second, (I / Width * 2 * Width + I % Width)...);
      }
    }
    std::memcpy(to + i * Width, &values, sizeof(Vector));
  }
  return i;
}

template <int Width>
void copy_row(const Byte* from, Byte* to, CopyAxis row) {
  constexpr std::make_integer_sequence<int, 16> bytes;
  std::int64_t i = 0;
  if (row.to_stride == Width) {
    if (row.from_stride == Width) return static_cast<void>(std::memcpy(to, from, row.size * Width));
    if (row.from_stride == 0) i = copy_vectors<Width, 0>(from, to, row.size, bytes);
    if (row.from_stride == 2 * Width) i = copy_vectors<Width, 2>(from, to, row.size, bytes);
  }
#pragma GCC unroll 4
  for (; i < row.size; ++i) std::memcpy(to + i * row.to_stride, from + i * row.from_stride, Width);
}

/// Copies dense rows of at most 2 * `Piece` bytes, each as two pieces that may overlap.
template <int Piece>
void copy_short_rows(const Byte* from, Byte* to, std::int64_t bytes, CopyAxis rows) {
  if constexpr (Piece > 1) {
    if (bytes < Piece) return copy_short_rows<Piece / 2>(from, to, bytes, rows);
  }
#pragma GCC unroll 2
  for (std::int64_t i = 0; i < rows.size; ++i, from += rows.from_stride, to += rows.to_stride) {
    std::memcpy(to, from, Piece);
    std::memcpy(to + bytes - Piece, from + bytes - Piece, Piece);
  }
}

/// Transposes a square whose rows are one vector long.
template <int Width>
void transpose_square(const Byte* from, std::int64_t from_stride, Byte* to, std::int64_t to_stride) {
  constexpr int side = 16 / Width;
  constexpr std::make_integer_sequence<int, 16> bytes;
  std::array<Vector, side> rows;
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) std::memcpy(&rows[i], from + i * from_stride, 16);
#pragma GCC unroll 4
  for (int round = 1; round < side; round *= 2) {
    const std::array<Vector, side> old = rows;
#pragma GCC unroll 8
    for (int i = 0; i < side / 2; ++i) {
      rows[2 * i] = interleave<Width, 0>(old[i], old[i + side / 2], bytes);
      rows[2 * i + 1] = interleave<Width, 1>(old[i], old[i + side / 2], bytes);
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) std::memcpy(to + i * to_stride, &rows[i], 16);
}

/// Copies a plane whose source runs along `down` and whose destination runs along `across`, in strips that fill one
/// cache line of the destination.
template <int Width>
void copy_plane(const Byte* from, Byte* to, CopyAxis down, CopyAxis across) {
  constexpr int side = 16 / Width;
  constexpr int strip = 64 / Width;
  const bool dense = side > 1 && down.from_stride == Width && across.to_stride == Width;
  for (std::int64_t left = across.size; left > 0; left -= strip) {
    const std::int64_t columns = std::min<std::int64_t>(left, strip);
    std::int64_t row = 0;
    if constexpr (side > 1) {
      for (; dense && columns == strip && row + side <= down.size; row += side) {
        for (int column = 0; column < strip; column += side) {
          const Byte* square = from + row * Width + column * across.from_stride;
          transpose_square<Width>(square, across.from_stride, to + row * down.to_stride + column * Width,
                                  down.to_stride);
        }
      }
    }
    for (; row < down.size; ++row) {
      copy_row<Width>(from + row * down.from_stride, to + row * down.to_stride,
                      {columns, across.from_stride, across.to_stride});
    }
    from += columns * across.from_stride;
    to += columns * across.to_stride;
  }
}

template <int Width>
void copy_bytes(const Byte* from, Byte* to, Axes axes) {
  if (axes.empty()) return copy_row<Width>(from, to, {1, Width, Width});
  std::array<CopyAxis, max_long_axes> outer;
  std::size_t count = axes.size() - 1;
  std::copy_n(axes.begin(), count, outer.begin());
  CopyAxis inner = axes.back();
  const auto source_step = [](const CopyAxis& axis) {
    return axis.from_stride == 0 ? INT64_MAX : std::abs(axis.from_stride);
  };
  const auto fastest = std::ranges::min_element(outer.begin(), outer.begin() + count, {}, source_step);
  if (count > 0 && inner.from_stride == Width && inner.to_stride == Width && inner.size * Width <= 32) {
    return for_each_offset({outer.data(), count - 1}, 0, 0, [&](std::int64_t source, std::int64_t target) {
      copy_short_rows<16>(from + source, to + target, inner.size * Width, outer[count - 1]);
    });
  }
  if (count > 0 && inner.size < 8 && outer[count - 1].size > inner.size) {
    std::swap(inner, outer[count - 1]);  // A short row would spend its time starting.
  } else if (count > 0 && source_step(*fastest) < std::abs(inner.from_stride)) {
    if (fastest->size < 16 / Width) {
      std::rotate(fastest, fastest + 1, outer.begin() + count);
    } else {
      const CopyAxis down = std::exchange(*fastest, outer[count - 1]);
      return for_each_offset({outer.data(), count - 1}, 0, 0, [&](std::int64_t source, std::int64_t target) {
        copy_plane<Width>(from + source, to + target, down, inner);
      });
    }
  }
  for_each_offset({outer.data(), count}, 0, 0, [&](std::int64_t source, std::int64_t target) {
    copy_row<Width>(from + source, to + target, inner);
  });
}

template <class Word>
Word reversed(Word word) {
  return static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof(Word)));
}

/// Undoes byte order and signs in place. A Word is a number, or one part of a complex one.
template <class Word>
void decode_words(Byte* to, Axes axes, bool complex, Encoding encoding) {
  constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
  const auto decode = [swapped = encoding.byte_swapped](Byte* at, bool negated) {
    Word word;
    std::memcpy(&word, at, sizeof(Word));
    word = (swapped ? reversed(word) : word) ^ (negated ? sign : 0);
    std::memcpy(at, &word, sizeof(Word));
  };
  for_each_offset(axes, 0, 0, [=](std::int64_t /*source*/, std::int64_t target) {
    decode(to + target, encoding.negated);
    if (complex) decode(to + target + sizeof(Word), encoding.negated != encoding.conjugated);
  });
}

}  // namespace

void copy_box(const TensorView& from, std::int64_t offset, std::span<CopyAxis> axes, void* to) {
  const Axes simple = simplify(axes);
  const auto* data = static_cast<const Byte*>(from.data);
  auto* out = static_cast<Byte*>(to);
  if (from.encoding.packed) {
    return for_each_offset(simple, offset, 0, [=](std::int64_t half, std::int64_t target) {
      out[target] = data[half >> 1] >> (4 * (half & 1)) & 0xF;
    });
  }
  // clang-format off
  switch (size_of(from.dtype)) {
    case 1: copy_bytes<1>(data + offset, out, simple); break;
    case 2: copy_bytes<2>(data + offset, out, simple); break;
    case 4: copy_bytes<4>(data + offset, out, simple); break;
    case 8: copy_bytes<8>(data + offset, out, simple); break;
    default: copy_bytes<16>(data + offset, out, simple);
  }
  if (from.encoding.is_plain()) return;
  switch (size_of(real_dtype(from.dtype))) {
    case 1: return decode_words<std::uint8_t>(out, simple, false, from.encoding);
    case 2: return decode_words<std::uint16_t>(out, simple, false, from.encoding);
    case 4: return decode_words<std::uint32_t>(out, simple, is_complex(from.dtype), from.encoding);
    default: return decode_words<std::uint64_t>(out, simple, is_complex(from.dtype), from.encoding);
  }
  // clang-format on
}

void copy_elements(const TensorView& from, void* to, const Shape& to_byte_strides) {
  if (from.size() == 0) return;
  std::array<CopyAxis, max_long_axes> axes;
  std::size_t count = 0;
  for (std::size_t axis = 0; axis < from.shape.size(); ++axis) {
    // Where the destination repeats an element, it is written once.
    if (from.shape[axis] == 1 || to_byte_strides.at(axis) == 0) continue;
    axes[count++] = {from.shape[axis], from.byte_strides[axis], to_byte_strides[axis]};
  }
  copy_box(from, 0, {axes.data(), count}, to);
}

Tensor copy_of(const TensorView& from) {
  Tensor copy(from.shape, from.dtype);
  copy_elements(from, copy.data(), contiguous_strides(from.shape, static_cast<std::int64_t>(size_of(from.dtype))));
  return copy;
}

}  // namespace opvet
