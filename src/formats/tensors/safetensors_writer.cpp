#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "formats/tensors/safetensors.hpp"
#include "formats/tensors/safetensors_dtypes.hpp"
#include "report/json.hpp"
#include "support/file.hpp"
#include "support/text.hpp"
#include "tensor/convert.hpp"

namespace opvet {
namespace {

struct Entry {
  std::string name;
  Tensor plain;  ///< Row-major, with any encoding undone.
  DType dtype;
  Shape shape;
};

/// The tensor as a dtype that the format has.
Entry storable(std::string name, const TensorView& view) {
  Entry entry{std::move(name), copy_of(view), view.dtype, view.shape};
  if (view.dtype == DType::complex128) {
    entry.dtype = DType::float64;
    entry.shape.push_back(2);
  }
  if (view.dtype == DType::float4_e2m1fn && view.size() % 2 != 0) entry.dtype = DType::uint8;
  return entry;
}

void append_data(std::string& out, const Entry& entry) {
  const std::string_view bytes(static_cast<const char*>(entry.plain.data()),
                               entry.plain.size() * size_of(entry.plain.dtype()));
  if (entry.dtype != DType::float4_e2m1fn) {
    out += bytes;
    return;
  }
  for (std::size_t i = 0; i < bytes.size(); i += 2)
    out += static_cast<char>((bytes[i] & 0xF) | (bytes[i + 1] & 0xF) << 4);
}

}  // namespace

void write_safetensors(const std::filesystem::path& path,
                       const std::vector<std::pair<std::string, TensorView>>& tensors,
                       const std::map<std::string, std::string>& metadata) {
  std::vector<Entry> entries;
  std::set<std::string> names = {"__metadata__"};
  for (const auto& [name, view] : tensors) {
    entries.push_back(storable(valid_utf8(name), view));
    if (!names.insert(entries.back().name).second) {
      throw std::invalid_argument(fmt::format("the tensor name '{}' is repeated or reserved", name));
    }
  }
  // With the widest first, every tensor is aligned without the gaps that the format forbids.
  std::ranges::stable_sort(entries, std::greater(), [](const Entry& entry) { return size_of(entry.dtype); });

  Details notes;
  for (const auto& [key, text] : metadata) notes.push_back({key, text});
  Details header = {{"__metadata__", std::move(notes)}};
  std::string data;
  for (const Entry& entry : entries) {
    const std::size_t begin = data.size();
    append_data(data, entry);
    const auto code = std::ranges::find(safetensors_dtypes, entry.dtype, &std::pair<std::string_view, DType>::second);
    header.push_back(
        {entry.name,
         Details{{"dtype", code->first}, {"shape", entry.shape}, {"data_offsets", Value::List{begin, data.size()}}}});
  }

  std::string text = to_json(Value(std::move(header)));
  text.append(-text.size() % 8, ' ');
  const std::uint64_t text_size = text.size();
  text.insert(0, reinterpret_cast<const char*>(&text_size), sizeof text_size);
  write_file(path, data.insert(0, text));
}

}  // namespace opvet
