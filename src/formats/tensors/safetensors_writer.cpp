#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "formats/tensors/safetensors.hpp"
#include "formats/tensors/safetensors_dtypes.hpp"
#include "report/json.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

/// The same bytes, seen as a dtype that the format has.
TensorView storable(TensorView view) {
  if (view.dtype == DType::complex128) {
    view.dtype = DType::float64;
    view.shape.push_back(2);
    view.byte_strides.push_back(sizeof(double));
  }
  if (view.dtype == DType::float4_e2m1fn && view.size() % 2 != 0) view.dtype = DType::uint8;
  return view;
}

void append_elements(std::string& out, const TensorView& view, const char* start, std::size_t axis) {
  if (axis == view.shape.size()) {
    out.append(start, size_of(view.dtype));
    return;
  }
  for (std::int64_t i = 0; i < view.shape[axis]; ++i) {
    append_elements(out, view, start + i * view.byte_strides[axis], axis + 1);
  }
}

void append_tensor(std::string& out, const TensorView& view) {
  if (view.size() == 0) return;
  const std::size_t begin = out.size();
  const auto* const start = static_cast<const char*>(view.data);
  if (view.is_contiguous()) {
    out.append(start, view.size() * size_of(view.dtype));
  } else {
    append_elements(out, view, start, 0);
  }
  if (view.dtype != DType::float4_e2m1fn) return;
  const std::size_t pairs = view.size() / 2;
  for (std::size_t i = 0; i < pairs; ++i) {
    out[begin + i] = static_cast<char>((out[begin + 2 * i] & 0xF) | (out[begin + 2 * i + 1] & 0xF) << 4);
  }
  out.resize(begin + pairs);
}

}  // namespace

void write_safetensors(const std::filesystem::path& path,
                       const std::vector<std::pair<std::string, TensorView>>& tensors,
                       const std::map<std::string, std::string>& metadata) {
  std::vector<std::pair<std::string, TensorView>> stored;
  std::set<std::string> names = {"__metadata__"};
  for (const auto& [name, view] : tensors) {
    stored.emplace_back(valid_utf8(name), storable(view));
    if (!names.insert(stored.back().first).second) {
      throw std::invalid_argument(fmt::format("the tensor name '{}' is repeated or reserved", name));
    }
  }
  // With the widest first, every tensor is aligned without the gaps that the format forbids.
  std::ranges::stable_sort(stored, std::greater(), [](const auto& tensor) {
    return tensor.second.dtype == DType::float4_e2m1fn ? 0 : size_of(tensor.second.dtype);
  });

  Details notes;
  for (const auto& [key, text] : metadata) notes.push_back({key, text});
  Details header = {{"__metadata__", std::move(notes)}};
  std::string data;
  for (const auto& [name, view] : stored) {
    const std::size_t begin = data.size();
    append_tensor(data, view);
    const auto code = std::ranges::find(safetensors_dtypes, view.dtype, &std::pair<std::string_view, DType>::second);
    header.push_back(
        {name,
         Details{{"dtype", code->first}, {"shape", view.shape}, {"data_offsets", Value::List{begin, data.size()}}}});
  }

  std::string text = to_json(Value(std::move(header)));
  text.append(-text.size() % 8, ' ');
  const std::uint64_t text_size = text.size();
  text.insert(0, reinterpret_cast<const char*>(&text_size), sizeof text_size);
  write_file(path, data.insert(0, text));
}

}  // namespace opvet
