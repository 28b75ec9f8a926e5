#include "formats/tensors/safetensors.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "formats/tensors/safetensors_dtypes.hpp"
#include "support/json_memory.hpp"

namespace opvet {
namespace {

/// The limit of the reference implementation.
constexpr std::uint64_t max_header_bytes = 100'000'000;
constexpr int max_nesting = 32;

struct Entry {
  std::string name;
  std::string dtype;
  Shape shape;
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Collects entries from the events of `{"name": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}, ...}`.
/// The metadata and unknown fields are passed over.
class HeaderHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, HeaderHandler> {
 public:
  explicit HeaderHandler(const TensorFile& file) : file_(file) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON dispatches statically.
  bool StartObject() { return (depth_ <= in_header || Default()) && open(); }
  bool EndObject(rapidjson::SizeType /*members*/) {
    if (--depth_ == in_header && !in_metadata()) finish_entry();
    return true;
  }

  bool StartArray() {
    if (depth_ != in_entry || !in_list_field()) return Default() && open();
    list().emplace();
    return open();
  }
  bool EndArray(rapidjson::SizeType /*elements*/) {
    --depth_;
    return true;
  }

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (depth_ == in_entry) field_.assign(text, size);
    if (depth_ != in_header) return true;
    draft_ = {.name = {text, size}};
    if (!names_.insert(draft_.name).second)
      file_.refuse(fmt::format("is inconsistent: it holds '{}' twice", draft_.name));
    return true;
  }

  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (depth_ != in_entry || field_ != "dtype") return Default();
    draft_.dtype.emplace(text, size);
    return true;
  }

  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    const std::optional<std::int64_t> number = parse_size({text, size});
    if (depth_ != in_list || !in_list_field() || !number) return Default();
    // One too many is enough to refuse the list.
    if (list()->size() <= max_rank) list()->push_back(*number);
    return true;
  }

  /// A value that was not looked for.
  bool Default() {
    if (depth_ == 0) file_.refuse("has a malformed header: it is not a JSON object");
    require(in_metadata() || depth_ > in_header, "description");
    require(!in_list_field(), field_);
    return true;
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  std::vector<Entry> entries;

 private:
  /// How many objects and arrays are open.
  enum Depth { in_header = 1, in_entry, in_list };

  struct Draft {
    std::string name;
    std::optional<std::string> dtype;
    std::optional<Shape> shape;
    std::optional<Shape> offsets;
  };

  [[nodiscard]] bool in_metadata() const { return draft_.name == "__metadata__"; }
  [[nodiscard]] bool in_list_field() const { return !in_metadata() && (field_ == "shape" || field_ == "data_offsets"); }
  [[nodiscard]] std::optional<Shape>& list() { return field_ == "shape" ? draft_.shape : draft_.offsets; }

  bool open() {
    if (++depth_ > max_nesting) file_.refuse(fmt::format("has a header nested past the limit of {}", max_nesting));
    return true;
  }

  void require(bool holds, std::string_view what) const {
    if (!holds) file_.refuse(fmt::format("has a malformed header: '{}' lacks a valid {}", draft_.name, what));
  }

  void finish_entry() {
    auto& [name, dtype, shape, offsets] = draft_;
    require(dtype.has_value(), "dtype");
    require(shape.has_value(), "shape");
    require(offsets && offsets->size() == 2 && offsets->front() <= offsets->back(), "data_offsets");
    entries.push_back(
        {name, *dtype, *shape, static_cast<std::size_t>(offsets->front()), static_cast<std::size_t>(offsets->back())});
  }

  const TensorFile& file_;
  int depth_ = 0;
  std::string field_;
  Draft draft_;
  std::set<std::string> names_;
};

std::vector<Entry> parse_header(const TensorFile& file, std::string_view text) {
  using namespace rapidjson;
  HeaderHandler handler(file);
  MemoryStream stream(text.data(), text.size());
  // Numbers stay text, since RapidJSON 1.1 overflows when it converts one such as 0.00000000001e-2147483639.
  const ParseResult result =
      JsonReader().Parse<kParseValidateEncodingFlag | kParseNumbersAsStringsFlag>(stream, handler);
  if (result.IsError()) {
    file.refuse(fmt::format("has a malformed header at byte {}: {}", result.Offset() + sizeof(std::uint64_t),
                            GetParseError_En(result.Code())));
  }
  return std::move(handler.entries);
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
