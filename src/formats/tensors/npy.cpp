#include "formats/tensors/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace opvet {
namespace {

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
};

/// Parses the one Python literal that a header may be: `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
 public:
  HeaderParser(const TensorFile& file, std::string_view text) : file_(file), rest_(text) {}

  Header parse() {
    Header header;
    expect("{");
    items_until("}", [&] { entry(header); });
    skip_blanks();
    if (!rest_.empty()) fail("nothing more");
    if (!header.descr || !header.fortran_order || !header.shape) {
      file_.refuse("has a header that lacks 'descr', 'fortran_order' or 'shape'");
    }
    return header;
  }

 private:
  void entry(Header& header) {
    const std::string_view key = quoted();
    expect(":");
    if (key == "descr" && !header.descr) {
      if (accept("[")) file_.refuse("holds a structured array; save each field as an array of its own");
      header.descr = quoted();
    } else if (key == "fortran_order" && !header.fortran_order) {
      header.fortran_order = accept("True");
      if (!*header.fortran_order) expect("False");
    } else if (key == "shape" && !header.shape) {
      header.shape = sizes();
    } else {
      file_.refuse(fmt::format("has a header with the unknown or repeated key '{}'", key.substr(0, 40)));
    }
  }

  Shape sizes() {
    Shape shape;
    expect("(");
    items_until(")", [&] {
      skip_blanks();
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (error != std::errc() || shape.size() > max_rank) fail(fmt::format("at most {} sizes", max_rank));
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2 wrote long integers so.
    });
    return shape;
  }

  template <class Item>
  void items_until(std::string_view closer, Item item) {
    while (!accept(closer)) {
      item();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string_view quoted() {
    const char quote = accept("'") ? '\'' : (expect("\""), '"');
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) fail("a closing quote");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(token);
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    file_.refuse(fmt::format("has a malformed header: expected {} at '{}'", wanted, rest_.substr(0, 20)));
  }

  const TensorFile& file_;
  std::string_view rest_;
};

constexpr std::array<std::pair<std::string_view, DType>, 14> type_codes = {{
    {"b1", DType::boolean},
    {"i1", DType::int8},
    {"i2", DType::int16},
    {"i4", DType::int32},
    {"i8", DType::int64},
    {"u1", DType::uint8},
    {"u2", DType::uint16},
    {"u4", DType::uint32},
    {"u8", DType::uint64},
    {"f2", DType::float16},
    {"f4", DType::float32},
    {"f8", DType::float64},
    {"c8", DType::complex64},
    {"c16", DType::complex128},
}};

/// NumPy saves the types of ml_dtypes as opaque bytes, and e5m2 as a one-byte float that it cannot load again.
DType chosen_dtype(const TensorFile& file, std::string_view descr, std::size_t width) {
  for (const DType dtype : file.options.dtypes) {
    if (size_of(dtype) == width) return dtype;
  }
  file.refuse(fmt::format("holds {}-byte elements without naming their type ('{}'); give it, as in --dtype {}", width,
                          descr,
                          width == 2              ? "bfloat16"
                          : descr.ends_with("f1") ? "float8_e5m2"
                                                  : "float8_e4m3fn"));
}

DType described_dtype(const TensorFile& file, std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const auto& [known, dtype] : type_codes) {
    if (code == known) return dtype;
  }
  if (code == "V1" || code == "f1") return chosen_dtype(file, descr, 1);
  if (code == "V2") return chosen_dtype(file, descr, 2);
  if (code.starts_with('O')) file.refuse("holds Python objects as a pickle, which is never loaded; save plain arrays");
  file.refuse(fmt::format("has the dtype '{}', which opvet cannot compare", descr.substr(0, 40)));
}

/// The header's text and the data after it.
std::pair<std::string_view, std::string_view> sections(const TensorFile& file) {
  std::string_view rest = file.bytes.view;
  const auto take = [&](std::size_t size) {
    if (rest.size() < size) file.refuse("is truncated: it ends inside its header");
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  };
  if (!npy_magic.starts_with(rest.substr(0, npy_magic.size()))) file.refuse("is not a .npy file: its magic is wrong");
  take(npy_magic.size());
  const int major = little_endian<std::uint8_t>(take(1));
  const int minor = little_endian<std::uint8_t>(take(1));
  if (major < 1 || major > 3 || minor != 0) {
    file.refuse(fmt::format("is .npy version {}.{}, but opvet reads 1.0, 2.0 and 3.0", major, minor));
  }
  const std::string_view text =
      take(major == 1 ? little_endian<std::uint16_t>(take(2)) : little_endian<std::uint32_t>(take(4)));
  return {text, rest};
}

}  // namespace

LoadedTensor read_npy(const TensorFile& file) {
  const auto [text, data] = sections(file);
  const Header header = HeaderParser(file, text).parse();
  const DType dtype = described_dtype(file, *header.descr);
  Shape shape = *header.shape;
  file.require_size(fmt::format("the {} array", name(dtype)), shape, 8 * size_of(dtype), data.size());

  if (*header.fortran_order) std::reverse(shape.begin(), shape.end());
  LoadedTensor tensor = tensor_over(file.bytes.narrowed(data), dtype, shape);
  tensor.view.encoding.byte_swapped = header.descr->starts_with('>') && size_of(dtype) > 1;
  if (*header.fortran_order) {
    std::reverse(tensor.view.shape.begin(), tensor.view.shape.end());
    std::reverse(tensor.view.byte_strides.begin(), tensor.view.byte_strides.end());
  }
  return tensor;
}

}  // namespace opvet
