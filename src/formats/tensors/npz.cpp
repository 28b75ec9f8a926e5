#include "formats/tensors/npz.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <array>
#include <set>
#include <utility>

#include "formats/tensors/npy.hpp"

namespace opvet {
namespace {

class Archive {
 public:
  explicit Archive(TensorFile file) : file_(std::move(file)) {
    zip_error_t error;
    zip_error_init(&error);
    const std::unique_ptr<zip_error_t, void (*)(zip_error_t*)> error_owner(&error, zip_error_fini);
    source_ = zip_source_buffer_create(file_.bytes.view.data(), file_.bytes.view.size(), 0, &error);
    if (source_ != nullptr) zip_.reset(zip_open_from_source(source_, ZIP_RDONLY, &error));
    if (zip_) return;
    zip_source_free(source_);
    file_.refuse(fmt::format("is truncated, damaged or not a .npz file: {}", zip_error_strerror(&error)));
  }

  [[nodiscard]] zip_uint64_t size() const { return zip_get_num_entries(zip_.get(), 0); }

  [[nodiscard]] zip_stat_t stat(zip_uint64_t index) const {
    zip_stat_t member;
    if (zip_stat_index(zip_.get(), index, 0, &member) != 0) {
      file_.refuse(fmt::format("is damaged: {}", zip_strerror(zip_.get())));
    }
    return member;
  }

  [[nodiscard]] LoadedTensor load(zip_uint64_t index) const {
    const zip_stat_t member = stat(index);
    TensorFile npy{fmt::format("{}:{}", file_.name, member.name), {}, file_.options};
    npy.bytes = member.comp_method == ZIP_CM_STORE ? in_place(npy, member) : decompressed(npy, member);
    return read_npy(npy);
  }

 private:
  /// Passes a member's bytes to `take`, block by block. libzip verifies the checksum at the end.
  template <class Take>
  void stream(const TensorFile& npy, const zip_stat_t& member, Take take) const {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> in(zip_fopen_index(zip_.get(), member.index, 0),
                                                               zip_fclose);
    if (!in) npy.refuse(fmt::format("cannot be unpacked: {}", zip_strerror(zip_.get())));
    std::array<char, 65536> block;
    zip_uint64_t done = 0;
    while (const zip_int64_t count = zip_fread(in.get(), block.data(), block.size())) {
      if (count < 0) npy.refuse(fmt::format("is damaged: {}", zip_file_strerror(in.get())));
      done += count;
      if (done > member.size) break;
      take(std::string_view(block.data(), count));
      if (npy.options.progress) npy.options.progress(static_cast<double>(done) / member.size);
    }
    if (done != member.size) npy.refuse(fmt::format("is inconsistent: it is not the stated {} bytes", member.size));
  }

  [[nodiscard]] Bytes decompressed(const TensorFile& npy, const zip_stat_t& member) const {
    Spool spool;
    stream(npy, member, [&](std::string_view block) { spool.append(block); });
    return std::move(spool).finish();
  }

  /// libzip does not tell where a member lies, but a stored one ends where the reading of it stopped.
  [[nodiscard]] Bytes in_place(const TensorFile& npy, const zip_stat_t& member) const {
    auto end = static_cast<zip_int64_t>(member.size);
    stream(npy, member, [&](std::string_view /*block*/) { end = zip_source_tell(source_); });
    return file_.bytes.narrowed(file_.bytes.view.substr(end - member.size, member.size));
  }

  TensorFile file_;
  zip_source_t* source_ = nullptr;  ///< Owned by `zip_`.
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip_{nullptr, zip_discard};
};

}  // namespace

std::vector<StoredTensor> read_npz(const TensorFile& file) {
  // libzip takes no bytes for an archive with no members.
  if (file.bytes.view.empty()) file.refuse("is empty");
  const auto archive = std::make_shared<const Archive>(file);
  std::vector<StoredTensor> tensors;
  std::set<std::string_view> names;
  for (zip_uint64_t index = 0; index < archive->size(); ++index) {
    std::string_view name = archive->stat(index).name;
    if (name.ends_with(".pkl")) {
      file.refuse("is a zip archive around a pickle, which is never loaded; save it as .safetensors or .npz");
    }
    if (name.ends_with('/') || name.starts_with("__MACOSX/")) continue;
    if (name.ends_with(".npy")) name.remove_suffix(4);
    if (!names.insert(name).second) file.refuse(fmt::format("is inconsistent: it holds '{}' twice", name));
    tensors.push_back({std::string(name), [archive, index] { return archive->load(index); }});
  }
  return tensors;
}

}  // namespace opvet
