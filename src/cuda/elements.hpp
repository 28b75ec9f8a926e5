#pragma once

// Reads and rounds elements of any dtype, one at a time. Host and device compile the same text.

#include <cstddef>
#include <cstdint>

#include "compare/element.hpp"
#include "opvet/tensor.hpp"

namespace opvet::gpu {

using detail::bit_cast;

/// A dtype as plain data. Of a complex one, `real`, `width` and `format` describe each part.
struct Codec {
  DType real;
  int width;
  int parts;
  detail::Minifloat format;  ///< For the floats narrower than float32.
  std::uint64_t sign_bit;
  Encoding encoding;
};

[[nodiscard]] Codec codec_of(DType dtype, Encoding encoding = {});

/// The bit patterns of an element's real and imaginary parts.
struct Bits {
  std::uint64_t real;
  std::uint64_t imaginary;
};

/// Takes any alignment and either byte order.
OPVET_HOST_DEVICE inline std::uint64_t load_part(const Codec& codec, const std::uint8_t* at) {
  if (!codec.encoding.byte_swapped && (reinterpret_cast<std::uintptr_t>(at) & (codec.width - 1)) == 0) {
    if (codec.width == 8) return *reinterpret_cast<const std::uint64_t*>(at);
    if (codec.width == 4) return *reinterpret_cast<const std::uint32_t*>(at);
    if (codec.width == 2) return *reinterpret_cast<const std::uint16_t*>(at);
  }
  std::uint64_t bits = 0;
  for (int i = 0; i < codec.width; ++i) bits = bits << 8 | at[codec.encoding.byte_swapped ? i : codec.width - 1 - i];
  return bits;
}

/// `offset` is in the unit of the view's strides. The encoding is undone.
OPVET_HOST_DEVICE inline Bits load(const Codec& codec, const std::uint8_t* data, std::int64_t offset) {
  if (codec.encoding.packed) return {std::uint64_t{data[offset >> 1]} >> (4 * (offset & 1)) & 0xF, 0};
  Bits bits{load_part(codec, data + offset) ^ (codec.encoding.negated ? codec.sign_bit : 0), 0};
  if (codec.parts == 2) {
    const bool flipped = codec.encoding.negated != codec.encoding.conjugated;
    bits.imaginary = load_part(codec, data + offset + codec.width) ^ (flipped ? codec.sign_bit : 0);
  }
  return bits;
}

OPVET_HOST_DEVICE inline double decode_float(const Codec& codec, std::uint64_t bits) {
  if (codec.width == 8) return bit_cast<double>(bits);
  const auto low = static_cast<std::uint32_t>(bits);
  return codec.width == 4 ? bit_cast<float>(low) : detail::decode(codec.format, low);
}

OPVET_HOST_DEVICE inline std::uint64_t encode_float(const Codec& codec, double value) {
  if (codec.width == 8) return bit_cast<std::uint64_t>(value);
  return codec.width == 4 ? bit_cast<std::uint32_t>(static_cast<float>(value)) : detail::encode(codec.format, value);
}

OPVET_HOST_DEVICE inline Number decode_number(const Codec& codec, Bits bits) {
  if (codec.real > DType::uint64) {
    return {decode_float(codec, bits.real), codec.parts == 2 ? decode_float(codec, bits.imaginary) : 0};
  }
  if (codec.real == DType::boolean) return {bits.real != 0 ? 1.0 : 0.0};
  if (codec.real >= DType::uint8) return integer_number(bits.real);
  return integer_number(static_cast<std::int64_t>((bits.real ^ codec.sign_bit) - codec.sign_bit));
}

}  // namespace opvet::gpu
