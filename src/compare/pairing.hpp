#pragma once

#include <string>
#include <vector>

#include "formats/tensors/inventory.hpp"

namespace opvet {

/// Points into the inventories. One side is null for a tensor that has no partner.
struct TensorPair {
  std::string name;  ///< The shortest that tells it from the others.
  const ListedTensor* actual = nullptr;
  const ListedTensor* expected = nullptr;
};

/// Matches tensors by name, in the order of `expected`; those only in `actual` come last. Two inputs of one tensor
/// each match whatever their names. A name that several tensors of one side share matches nothing by itself.
[[nodiscard]] std::vector<TensorPair> pair_tensors(const Inventory& actual, const Inventory& expected);

}  // namespace opvet
