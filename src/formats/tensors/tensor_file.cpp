#include "formats/tensors/tensor_file.hpp"

#include <algorithm>
#include <array>

#include "formats/tensors/npy.hpp"
#include "formats/tensors/npz.hpp"
#include "formats/tensors/onnx.hpp"
#include "formats/tensors/raw.hpp"
#include "formats/tensors/safetensors.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

enum class Format { npy, npz, safetensors, onnx, raw, pickle };

constexpr std::array<std::pair<std::string_view, Format>, 12> extensions = {{
    {".npy", Format::npy},
    {".npz", Format::npz},
    {".safetensors", Format::safetensors},
    {".pb", Format::onnx},
    {".bin", Format::raw},
    {".raw", Format::raw},
    {".dat", Format::raw},
    {".pkl", Format::pickle},
    {".pickle", Format::pickle},
    {".pt", Format::pickle},
    {".pth", Format::pickle},
    {".ckpt", Format::pickle},
}};

/// How `torch.save` starts a file that is no zip archive.
constexpr std::string_view unzipped_checkpoint_magic = "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

std::optional<Format> format_by_extension(const std::filesystem::path& path) {
  const std::string extension = lower(path.extension().string());
  for (const auto& [known, format] : extensions) {
    if (extension == known) return format;
  }
  return std::nullopt;
}

std::optional<Format> format_by_content(std::string_view bytes) {
  if (bytes.starts_with(npy_magic)) return Format::npy;
  if (bytes.size() > 9 && bytes[8] == '{' && (bytes[9] == '"' || bytes[9] == '}' || bytes[9] == '\n') &&
      little_endian<std::uint64_t>(bytes) - 2 < bytes.size()) {
    return Format::safetensors;
  }
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6")) return Format::npz;
  if (bytes.starts_with(unzipped_checkpoint_magic)) return Format::pickle;
  return std::nullopt;
}

/// Protocols 2 to 5 open with their number.
bool starts_like_pickle(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5;
}

Format format_of(const TensorFile& file) {
  if (const std::optional<Format> certain = format_by_content(file.bytes.view)) return *certain;
  const Format named = format_by_extension(file.name).value_or(Format::raw);
  // Two bytes are weak evidence: raw data and the header length of safetensors can start so too.
  const bool anything_goes = named == Format::safetensors || (named == Format::raw && !file.options.dtypes.empty());
  return starts_like_pickle(file.bytes.view) && !anything_goes ? Format::pickle : named;
}

}  // namespace

std::vector<StoredTensor> read_tensor_file(const TensorFile& file) {
  switch (format_of(file)) {
    case Format::npy:
      return {{"", [file] { return read_npy(file); }}};
    case Format::npz:
      return read_npz(file);
    case Format::safetensors:
      return read_safetensors(file);
    case Format::onnx:
      return {read_onnx(file)};
    case Format::raw:
      return {{"", [file] { return read_raw(file); }}};
    case Format::pickle:
      break;
  }
  file.refuse("is a pickle, which is never loaded, since that can run code; save it as .safetensors or .npz");
}

bool has_tensor_extension(const std::filesystem::path& path) { return format_by_extension(path).has_value(); }

}  // namespace opvet
