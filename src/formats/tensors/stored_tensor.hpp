#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/tensors/bytes.hpp"
#include "opvet/tensor.hpp"

namespace opvet {

/// What the user says about files that do not describe themselves.
struct ReadOptions {
  std::vector<DType> dtypes;   ///< For raw bytes, and for .npy data without a type, which takes the one of its width.
  std::optional<Shape> shape;  ///< For raw bytes.
  std::function<void(double)> progress;  ///< Told how far the decoding of a large tensor has come, from 0 to 1.
};

/// A tensor whose elements are in memory or mapped. They may be unaligned.
struct LoadedTensor {
  Bytes memory;
  TensorView view;
  bool shapeless = false;  ///< Raw bytes for which no shape was given: the view is flat.
};

/// A tensor in a file. Loading is put off so that only one pair is decoded at a time.
struct StoredTensor {
  std::string name;                    ///< Empty where the format stores none.
  std::function<LoadedTensor()> load;  ///< Throws InputError.
};

/// What a reader works on. `name` is the subject of its errors.
struct TensorFile {
  std::string name;
  Bytes bytes;
  ReadOptions options;

  [[noreturn]] void refuse(std::string cause) const;

  /// Refuses a shape that is negative, too large or of more than `max_rank` axes, and `available` bytes that are not
  /// exactly what the shape needs at `bits` an element. `what` starts the message.
  void require_size(std::string_view what, const Shape& shape, std::size_t bits, std::size_t available) const;
};

/// As in NumPy.
inline constexpr std::size_t max_rank = 64;

/// A size or offset, if all of `text` is one.
[[nodiscard]] std::optional<std::int64_t> parse_size(std::string_view text);

/// A row-major tensor over `data`.
[[nodiscard]] LoadedTensor tensor_over(Bytes data, DType dtype, const Shape& shape);

/// The little-endian number at the start of `bytes`.
template <class T>
[[nodiscard]] T little_endian(std::string_view bytes) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the tensor readers map little-endian data in place");
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace opvet
