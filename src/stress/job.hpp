#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opvet::stress {

/// Part `index` of `count`, from 1. The parts take the plan's runs in turn, so together they take each once.
struct Shard {
  std::int64_t index = 1;
  std::int64_t count = 1;

  /// Reads "2/4". Throws InputError.
  [[nodiscard]] static Shard parse(std::string_view text);

  [[nodiscard]] std::int64_t share_of(std::int64_t runs) const { return (runs + count - index) / count; }
  /// The number in the plan, from 1, of this shard's run `position`, from 0.
  [[nodiscard]] std::int64_t run_at(std::int64_t position) const { return index + position * count; }
  /// One of the parts into which `inner` divides this shard.
  [[nodiscard]] Shard part(Shard inner) const { return {run_at(inner.index - 1), count * inner.count}; }
};

/// What `opvet stress` was asked to do.
struct Job {
  std::vector<std::string> command;
  std::int64_t runs = 0;  ///< Of the whole plan.
  Shard shard;
  std::optional<int> jobs;  ///< Runs at a time.
  std::optional<double> timeout;
  std::optional<std::string> machine_file;
  std::string commit;
  std::string batch;  ///< Names this invocation, which sets its runs apart from all others in a history.

  [[nodiscard]] std::int64_t own_runs() const { return shard.share_of(runs); }
  /// What the sources of its runs start with.
  [[nodiscard]] std::string source_prefix() const { return "stress/" + batch + "/"; }
};

[[nodiscard]] std::string fresh_batch();

/// Planned runs that did not happen.
struct Gap {
  std::string kind;  ///< "interrupted" or "lost".
  std::string subject;
  std::string why;
  std::int64_t runs = 0;
  std::string log;  ///< The end of what the task printed.
};

}  // namespace opvet::stress
