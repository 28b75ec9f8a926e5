#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "history/history.hpp"
#include "history/run.hpp"
#include "history/sqlite.hpp"

namespace opvet::history {

inline constexpr const char* default_store = ".opvet/history.db";

/// The history file. Any number of processes may use one at once. Every method throws InputError.
class Store {
 public:
  enum class Open { existing, or_create };

  struct Added {
    std::int64_t runs = 0;
    std::int64_t attempts = 0;
    std::int64_t failures = 0;
    std::int64_t known_runs = 0;  ///< Those that were there already.
  };

  Store(const std::string& path, Open mode);

  /// Stores all of the runs or none, and returns only once they are on the disk.
  Added add(std::span<const Run> runs);

  /// Throws if `add` would be refused. Changes nothing.
  void require_writable();

  /// Every run, as `add` takes it.
  [[nodiscard]] std::vector<Run> runs();

  /// The runs whose source starts with the prefix. The result does not depend on the order in which they were added.
  [[nodiscard]] History load(const std::string& source_prefix = "");

 private:
  /// Whether the file has no tables yet. Refuses one that is not a history of a known version.
  bool is_blank();

  Database database_;
};

}  // namespace opvet::history
