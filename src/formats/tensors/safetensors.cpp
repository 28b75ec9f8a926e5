#include "formats/tensors/safetensors.hpp"

#include <fmt/format.h>
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "formats/tensors/safetensors_dtypes.hpp"

namespace opvet {
namespace {

/// The limit of the reference implementation.
constexpr std::uint64_t max_header_bytes = 100'000'000;

struct Entry {
  std::string name;
  std::string dtype;
  Shape shape;
  std::size_t begin = 0;
  std::size_t end = 0;
};

std::string_view text_of(const rapidjson::Value& value) { return {value.GetString(), value.GetStringLength()}; }

std::optional<Shape> natural_numbers(const rapidjson::Value& object, const char* key) {
  const auto member = object.FindMember(key);
  if (member == object.MemberEnd() || !member->value.IsArray()) return std::nullopt;
  Shape numbers;
  for (const rapidjson::Value& number : member->value.GetArray()) {
    const std::optional<std::int64_t> size = number.IsString() ? parse_size(text_of(number)) : std::nullopt;
    if (!size) return std::nullopt;
    numbers.push_back(*size);
  }
  return numbers;
}

Entry parse_entry(const TensorFile& file, std::string_view name, const rapidjson::Value& value) {
  const auto require = [&](bool present, std::string_view field) {
    if (!present) file.refuse(fmt::format("has a malformed header: '{}' lacks a valid {}", name, field));
  };
  require(value.IsObject() && value.HasMember("dtype") && value["dtype"].IsString(), "dtype");
  std::optional<Shape> shape = natural_numbers(value, "shape");
  require(shape.has_value(), "shape");
  const std::optional<Shape> offsets = natural_numbers(value, "data_offsets");
  require(offsets && offsets->size() == 2 && offsets->front() <= offsets->back(), "data_offsets");
  return {std::string(name), std::string(text_of(value["dtype"])), std::move(*shape),
          static_cast<std::size_t>(offsets->front()), static_cast<std::size_t>(offsets->back())};
}

std::vector<Entry> parse_header(const TensorFile& file, std::string_view text) {
  rapidjson::Document header;
  // Iterative, so that deep nesting needs no stack. Numbers stay text, since RapidJSON 1.1 reads out of bounds when
  // it converts one such as 0.00000000001e-2147483639.
  using namespace rapidjson;
  header.Parse<kParseIterativeFlag | kParseValidateEncodingFlag | kParseNumbersAsStringsFlag>(text.data(), text.size());
  if (header.HasParseError()) {
    file.refuse(fmt::format("has a malformed header at byte {}: {}", header.GetErrorOffset() + sizeof(std::uint64_t),
                            GetParseError_En(header.GetParseError())));
  }
  if (!header.IsObject()) file.refuse("has a malformed header: it is not a JSON object");
  std::vector<Entry> entries;
  std::set<std::string_view> names;
  for (const auto& member : std::as_const(header).GetObject()) {
    const std::string_view name = text_of(member.name);
    if (!names.insert(name).second) file.refuse(fmt::format("is inconsistent: it holds '{}' twice", name));
    if (name != "__metadata__") entries.push_back(parse_entry(file, name, member.value));
  }
  return entries;
}

/// Sorts the entries by place, which is also the quickest order to read them in.
void require_tiling(const TensorFile& file, std::vector<Entry>& entries, std::size_t data_size) {
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return std::tie(a.begin, a.end) < std::tie(b.begin, b.end); });
  std::size_t covered = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != covered) {
      file.refuse(fmt::format("is inconsistent: '{}' starts at byte {} of the data, but what comes before ends at {}",
                              entry.name, entry.begin, covered));
    }
    covered = entry.end;
  }
  if (covered == data_size) return;
  file.refuse(fmt::format("is {}: its tensors need {} bytes, but it has {}",
                          data_size < covered ? "truncated" : "inconsistent", covered, data_size));
}

LoadedTensor load(const TensorFile& file, const Entry& entry, std::string_view data) {
  const auto known = std::ranges::find(safetensors_dtypes, entry.dtype, &std::pair<std::string_view, DType>::first);
  if (known == safetensors_dtypes.end()) {
    file.refuse(fmt::format("'{}' has the dtype '{}', which opvet cannot compare", entry.name, entry.dtype));
  }
  const DType dtype = known->second;
  const bool packed = dtype == DType::float4_e2m1fn;
  data = data.substr(entry.begin, entry.end - entry.begin);
  file.require_size(fmt::format("the {} tensor '{}'", name(dtype), entry.name), entry.shape,
                    packed ? 4 : 8 * size_of(dtype), data.size());
  LoadedTensor tensor = tensor_over(file.bytes.narrowed(data), dtype, entry.shape);
  tensor.view.encoding.packed = packed;
  return tensor;
}

}  // namespace

std::vector<StoredTensor> read_safetensors(const TensorFile& file) {
  std::string_view rest = file.bytes.view;
  if (rest.size() < sizeof(std::uint64_t)) file.refuse("is truncated: it ends inside its header");
  const auto header_size = little_endian<std::uint64_t>(rest);
  rest.remove_prefix(sizeof header_size);
  if (header_size > max_header_bytes) {
    file.refuse(fmt::format("is not a .safetensors file: its header would be {} bytes, and the limit is {}",
                            header_size, max_header_bytes));
  }
  if (header_size > rest.size()) file.refuse("is truncated: it ends inside its header");
  std::vector<Entry> entries = parse_header(file, rest.substr(0, header_size));
  const std::string_view data = rest.substr(header_size);
  require_tiling(file, entries, data.size());

  const auto shared = std::make_shared<const TensorFile>(file);
  std::vector<StoredTensor> tensors;
  tensors.reserve(entries.size());
  for (const Entry& entry : entries) {
    tensors.push_back({entry.name, [shared, entry, data] { return load(*shared, entry, data); }});
  }
  return tensors;
}

}  // namespace opvet
