#include "compare/pairing.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

namespace opvet {
namespace {

namespace fs = std::filesystem;

/// The names that a tensor goes by, from the most to the least exact. The examples are for `w` in `run/step.npz` and
/// for `run/x.npy`. A tensor in a file that was given by itself has just its own name.
enum class Naming {
  exact,   // run/step.npz/w, run/x.npy
  placed,  // run/step/w, run/x
  bare,    // run/w, run/x
  file,    // run/step if w is alone in it, run/x
};

std::string joined(const std::string& head, const std::string& tail) {
  return head.empty() || tail.empty() ? head + tail : head + "/" + tail;
}

std::optional<std::string> name_of(const Inventory& side, const ListedTensor& tensor, Naming naming) {
  if (tensor.file.empty()) return tensor.name.empty() && tensor.alone_in_file ? side.path.stem().string() : tensor.name;
  const std::string stem = fs::path(tensor.file).replace_extension();
  switch (naming) {
    case Naming::exact:
      return joined(tensor.file, tensor.name);
    case Naming::placed:
      return joined(stem, tensor.name);
    case Naming::bare:
      return tensor.name.empty() ? stem : joined(fs::path(tensor.file).parent_path(), tensor.name);
    case Naming::file:
      break;
  }
  return tensor.alone_in_file ? std::optional(stem) : std::nullopt;
}

/// The tensor for each name, or null where several share it.
using Index = std::unordered_map<std::string, const ListedTensor*>;

Index index_by(const Inventory& side, Naming naming) {
  Index index;
  for (const ListedTensor& tensor : side.tensors) {
    if (const std::optional<std::string> name = name_of(side, tensor, naming)) {
      const auto [entry, is_new] = index.emplace(*name, &tensor);
      if (!is_new) entry->second = nullptr;
    }
  }
  return index;
}

/// Each tensor's partner, for both sides.
using Partners = std::unordered_map<const ListedTensor*, const ListedTensor*>;

Partners find_partners(const Inventory& actual, const Inventory& expected) {
  Partners partners;
  for (const Naming naming : {Naming::exact, Naming::placed, Naming::bare, Naming::file}) {
    if (partners.size() == 2 * std::min(actual.tensors.size(), expected.tensors.size())) break;
    const Index others = index_by(actual, naming);
    for (const auto& [name, tensor] : index_by(expected, naming)) {
      const auto other = others.find(name);
      if (tensor == nullptr || other == others.end() || other->second == nullptr) continue;
      if (partners.contains(tensor) || partners.contains(other->second)) continue;
      partners[tensor] = other->second;
      partners[other->second] = tensor;
    }
  }
  return partners;
}

/// For each tensor of a side, the shortest name that is its alone.
std::vector<std::string> short_names(const Inventory& side) {
  std::vector<std::string> names(side.tensors.size());
  for (const Naming naming : {Naming::exact, Naming::placed, Naming::bare}) {
    for (const auto& [name, tensor] : index_by(side, naming)) {
      if (tensor != nullptr) names[tensor - side.tensors.data()] = name;
    }
  }
  return names;
}

bool holds_one_tensor(const Inventory& side) { return side.tensors.size() == 1 && side.unreadable.empty(); }

}  // namespace

std::vector<TensorPair> pair_tensors(const Inventory& actual, const Inventory& expected) {
  std::vector<std::string> actual_names = short_names(actual);
  std::vector<std::string> expected_names = short_names(expected);
  if (holds_one_tensor(actual) && holds_one_tensor(expected)) {
    // A stored name says more than a file's.
    const std::string& name = expected.tensors[0].name.empty() ? actual_names[0] : expected_names[0];
    return {{name, actual.tensors.data(), expected.tensors.data()}};
  }
  Partners partners = find_partners(actual, expected);
  std::vector<TensorPair> pairs;
  pairs.reserve(expected.tensors.size());
  for (std::size_t i = 0; i < expected.tensors.size(); ++i) {
    pairs.push_back({std::move(expected_names[i]), partners[&expected.tensors[i]], &expected.tensors[i]});
  }
  for (std::size_t i = 0; i < actual.tensors.size(); ++i) {
    if (!partners.contains(&actual.tensors[i])) pairs.push_back({std::move(actual_names[i]), &actual.tensors[i]});
  }
  return pairs;
}

}  // namespace opvet
