#include "formats/tensors/onnx.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <set>

namespace opvet {
namespace {

namespace fs = std::filesystem;
using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

/// The field numbers of TensorProto in onnx.proto.
enum Tag : protozero::pbf_tag_type {
  dims = 1,
  data_type = 2,
  segment = 3,
  float_data = 4,
  int32_data = 5,
  int64_data = 7,
  tensor_name = 8,
  raw_data = 9,
  double_data = 10,
  uint64_data = 11,
  external_data = 13,
  data_location = 14,
};

struct ElementType {
  std::uint64_t code;
  DType dtype;
  Tag field;  ///< Where the values are when they are not raw.
  unsigned bits;
};

constexpr std::array<ElementType, 25> element_types = {{
    {1, DType::float32, float_data, 32},
    {2, DType::uint8, int32_data, 8},
    {3, DType::int8, int32_data, 8},
    {4, DType::uint16, int32_data, 16},
    {5, DType::int16, int32_data, 16},
    {6, DType::int32, int32_data, 32},
    {7, DType::int64, int64_data, 64},
    {9, DType::boolean, int32_data, 8},
    {10, DType::float16, int32_data, 16},
    {11, DType::float64, double_data, 64},
    {12, DType::uint32, uint64_data, 32},
    {13, DType::uint64, uint64_data, 64},
    {14, DType::complex64, float_data, 64},
    {15, DType::complex128, double_data, 128},
    {16, DType::bfloat16, int32_data, 16},
    {17, DType::float8_e4m3fn, int32_data, 8},
    {18, DType::float8_e4m3fnuz, int32_data, 8},
    {19, DType::float8_e5m2, int32_data, 8},
    {20, DType::float8_e5m2fnuz, int32_data, 8},
    {21, DType::uint8, int32_data, 4},
    {22, DType::int8, int32_data, 4},
    {23, DType::float4_e2m1fn, int32_data, 4},
    {24, DType::float8_e8m0fnu, int32_data, 8},
    {25, DType::uint8, int32_data, 2},
    {26, DType::int8, int32_data, 2},
}};

/// A TensorProto, less the values in its typed fields, which can be decoded only once the type is known.
struct Message {
  std::string name;
  Shape shape;
  std::uint64_t type_code = 0;
  std::string_view raw;
  std::set<protozero::pbf_tag_type> data_fields;  ///< Those that are present.
  bool is_external = false;
  std::map<std::string_view, std::string_view> external;
};

/// Calls `visit(reader)` at each field, which it must consume or skip.
template <class Visit>
void for_each_field(const TensorFile& file, std::string_view bytes, Visit visit) {
  try {
    for (pbf_reader reader(bytes.data(), bytes.size()); reader.next();) visit(reader);
  } catch (const protozero::end_of_buffer_exception&) {
    file.refuse("is truncated, or not an ONNX TensorProto: it ends inside a field");
  } catch (const protozero::exception& error) {
    file.refuse(fmt::format("is damaged, or not an ONNX TensorProto: {}", error.what()));
  }
}

pbf_reader& expect(const TensorFile& file, pbf_reader& reader, Wire wire) {
  if (reader.wire_type() == wire) return reader;
  file.refuse(fmt::format("is not an ONNX TensorProto (a model, perhaps): field {} has another type", reader.tag()));
}

std::string_view bytes_of(const TensorFile& file, pbf_reader& reader) {
  const protozero::data_view view = expect(file, reader, Wire::length_delimited).get_view();
  return {view.data(), view.size()};
}

/// Protobuf lets a writer pack a repeated field or not.
template <class Take>
void for_each_varint(const TensorFile& file, pbf_reader& reader, Take take) {
  if (reader.wire_type() != Wire::length_delimited) return take(expect(file, reader, Wire::varint).get_int64());
  for (const std::int64_t value : reader.get_packed_int64()) take(value);
}

void parse_external_entry(const TensorFile& file, std::string_view bytes, Message& message) {
  std::array<std::string_view, 2> key_and_value;
  for_each_field(file, bytes, [&](pbf_reader& reader) {
    const std::size_t slot = reader.tag() - 1;
    if (slot >= key_and_value.size()) return reader.skip();
    key_and_value[slot] = bytes_of(file, reader);
  });
  message.external[key_and_value[0]] = key_and_value[1];
}

void parse_field(const TensorFile& file, pbf_reader& reader, Message& message) {
  switch (reader.tag()) {
    case dims:
      return for_each_varint(file, reader, [&](std::int64_t size) {
        if (message.shape.size() <= max_rank) message.shape.push_back(size);
      });
    case data_type:
      message.type_code = expect(file, reader, Wire::varint).get_uint64();
      return;
    case segment:
      file.refuse("holds a sequence or a segment of a tensor, not one whole ONNX TensorProto");
    case tensor_name:
      message.name = bytes_of(file, reader);
      return;
    case raw_data:
      message.data_fields.insert(raw_data);
      message.raw = bytes_of(file, reader);
      return;
    case external_data:
      return parse_external_entry(file, bytes_of(file, reader), message);
    case data_location:
      message.is_external = expect(file, reader, Wire::varint).get_uint64() == 1;
      return;
    case float_data:
    case int32_data:
    case int64_data:
    case double_data:
    case uint64_data:
      message.data_fields.insert(reader.tag());
      [[fallthrough]];
    default:
      reader.skip();
  }
}

template <class T>
void append_low_bytes(Spool& spool, T value, std::size_t width = sizeof(T)) {
  spool.append({reinterpret_cast<const char*>(&value), width});
}

void append_floats(const TensorFile& file, pbf_reader& reader, Spool& spool) {
  if (reader.wire_type() == Wire::length_delimited) {
    const std::string_view packed = bytes_of(file, reader);
    for (std::size_t at = 0; at < packed.size(); at += Spool::block_size) {
      spool.append(packed.substr(at, Spool::block_size));
    }
  } else if (reader.tag() == float_data) {
    append_low_bytes(spool, expect(file, reader, Wire::fixed32).get_fixed32());
  } else {
    append_low_bytes(spool, expect(file, reader, Wire::fixed64).get_fixed64());
  }
}

void append_integers(const TensorFile& file, pbf_reader& reader, const ElementType& type, Spool& spool) {
  const unsigned bits = std::max(type.bits, 8U);
  const bool is_signed = type.bits >= 8 && is_signed_integer(type.dtype);
  for_each_varint(file, reader, [&](std::int64_t value) {
    if (type.field == int32_data) value = static_cast<std::int32_t>(value);
    // Cutting a value down to size could make two different files agree.
    const bool fits = bits == 64 || (is_signed ? value >> (bits - 1) == value >> 63 : value >> bits == 0);
    if (!fits) file.refuse(fmt::format("is inconsistent: the stored value {} is no {}", value, name(type.dtype)));
    append_low_bytes(spool, value, bits / 8);
  });
}

/// The values of the typed field, laid out as raw data is.
Bytes typed_data(const TensorFile& file, const ElementType& type) {
  Spool spool;
  for_each_field(file, file.bytes.view, [&](pbf_reader& reader) {
    if (reader.tag() != type.field) return reader.skip();
    if (type.field == float_data || type.field == double_data) return append_floats(file, reader, spool);
    append_integers(file, reader, type, spool);
  });
  return std::move(spool).finish();
}

/// One byte for each integer of 2 or 4 bits. They are packed from the low end of each byte.
Bytes widened(std::string_view packed, std::size_t count, const ElementType& type) {
  const unsigned mask = (1U << type.bits) - 1;
  const unsigned sign = type.dtype == DType::int8 ? 1U << (type.bits - 1) : 0;
  Spool spool;
  for (std::size_t position = 0; position < count * type.bits; position += type.bits) {
    const unsigned value = (static_cast<unsigned char>(packed[position / 8]) >> (position % 8)) & mask;
    append_low_bytes(spool, (value ^ sign) - sign, 1);
  }
  return std::move(spool).finish();
}

std::size_t external_number(const TensorFile& file, const Message& message, std::string_view key, std::size_t absent) {
  if (!message.external.contains(key)) return absent;
  const std::string_view text = message.external.at(key);
  if (const std::optional<std::int64_t> number = parse_size(text)) return *number;
  file.refuse(fmt::format("is inconsistent: the {} of its external data is '{}'", key, text));
}

Bytes external_file_data(const TensorFile& file, const Message& message) {
  const fs::path location = message.external.contains("location") ? message.external.at("location") : "";
  const fs::path path = fs::path(file.name).parent_path() / location;
  std::error_code unused;
  // A failure prints values, so a file from elsewhere must not be able to point at the user's own.
  if (location.is_absolute() || std::find(location.begin(), location.end(), "..") != location.end() ||
      !fs::is_regular_file(path, unused)) {
    file.refuse(fmt::format("keeps its data in '{}', which is no file inside its folder", location.string()));
  }
  const Bytes whole = map_file(path);
  const std::size_t offset = external_number(file, message, "offset", 0);
  const std::string_view rest = whole.view.substr(std::min(offset, whole.view.size()));
  return whole.narrowed(rest.substr(0, external_number(file, message, "length", rest.size())));
}

LoadedTensor load(const TensorFile& file, const Message& message) {
  const auto type = std::ranges::find(element_types, message.type_code, &ElementType::code);
  if (type == element_types.end()) {
    file.refuse(fmt::format("has the ONNX data type {}, which opvet cannot compare", message.type_code));
  }
  if (message.data_fields.size() + message.is_external > 1) file.refuse("is inconsistent: it holds its data twice");
  const bool is_raw = message.data_fields.contains(raw_data);
  if (!message.data_fields.empty() && !is_raw && !message.data_fields.contains(type->field)) {
    file.refuse(fmt::format("is inconsistent: its data is not in the field for {}", name(type->dtype)));
  }
  Bytes data = message.is_external ? external_file_data(file, message)
               : is_raw            ? file.bytes.narrowed(message.raw)
                                   : typed_data(file, *type);
  file.require_size(fmt::format("the {} tensor", name(type->dtype)), message.shape, type->bits, data.view.size());
  if (type->bits < 8 && is_integer(type->dtype)) data = widened(data.view, element_count(message.shape), *type);
  LoadedTensor tensor = tensor_over(std::move(data), type->dtype, message.shape);
  tensor.view.encoding.packed = type->dtype == DType::float4_e2m1fn;
  return tensor;
}

}  // namespace

StoredTensor read_onnx(const TensorFile& file) {
  Message message;
  for_each_field(file, file.bytes.view, [&](pbf_reader& reader) { parse_field(file, reader, message); });
  if (message.type_code == 0) file.refuse("is truncated, or not an ONNX TensorProto: it has no data type");
  return {message.name, [file, message] { return load(file, message); }};
}

}  // namespace opvet
