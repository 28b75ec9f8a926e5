#include "formats/tensors/inventory.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "formats/tensors/tensor_file.hpp"

namespace opvet {
namespace {

namespace fs = std::filesystem;

std::vector<StoredTensor> open_file(const fs::path& path, const ReadOptions& options) {
  return read_tensor_file({path.string(), map_file(path), options});
}

/// Opens the file anew at each load. A process may hold only some 65,000 mappings, and a folder more files.
std::function<LoadedTensor()> reopening(const fs::path& path, const std::shared_ptr<const ReadOptions>& options) {
  return [name = path.string(), options] {
    const std::vector<StoredTensor> tensors = open_file(name, *options);
    if (tensors.size() != 1) throw InputError(name, "changed while it was being read");
    return tensors.front().load();
  };
}

class Lister {
 public:
  Lister(Inventory& inventory, const ReadOptions& options)
      : inventory_(inventory), options_(std::make_shared<const ReadOptions>(options)) {}

  void add_file(const fs::path& path, const fs::path& relative) {
    try {
      std::vector<StoredTensor> tensors = open_file(path, *options_);
      const bool alone = tensors.size() == 1;
      if (alone && !relative.empty()) tensors.front().load = reopening(path, options_);
      for (StoredTensor& tensor : tensors) inventory_.tensors.push_back({std::move(tensor), relative, alone});
    } catch (const InputError& error) {
      inventory_.unreadable.push_back(error);
    }
  }

  void add_folder(const fs::path& path, const fs::path& relative) {
    std::error_code error;
    const auto [ancestor, is_new] = ancestors_.insert(fs::canonical(path, error));
    if (!is_new) return;  // A link back up: all that it leads to is being listed already.
    std::vector<std::string> names;
    for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error) inventory_.unreadable.emplace_back(path.string(), "cannot be listed: " + error.message());
    std::sort(names.begin(), names.end());
    for (const std::string& name : names) add_entry(path / name, relative / name);
    ancestors_.erase(ancestor);
  }

 private:
  void add_entry(const fs::path& path, const fs::path& relative) {
    std::error_code unused;  // A broken link is reported when it is opened.
    const bool hidden = path.filename().string().starts_with('.');
    const fs::file_status status = fs::status(path, unused);
    if (!hidden && fs::is_directory(status)) return add_folder(path, relative);
    if (!hidden && !fs::is_other(status) && has_tensor_extension(path)) return add_file(path, relative);
    inventory_.left_out.push_back(path.string());
  }

  Inventory& inventory_;
  std::shared_ptr<const ReadOptions> options_;
  std::set<fs::path> ancestors_;
};

}  // namespace

Inventory take_inventory(const fs::path& path, const ReadOptions& options) {
  Inventory inventory{path};
  Lister lister(inventory, options);
  std::error_code unused;  // A path that cannot be examined is reported when it is opened.
  if (fs::is_directory(path, unused)) {
    lister.add_folder(path, {});
  } else {
    lister.add_file(path, {});
  }
  return inventory;
}

}  // namespace opvet
