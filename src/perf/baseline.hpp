#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "perf/series.hpp"
#include "support/file.hpp"

namespace opvet::perf {

/// The class of results that name no machine.
inline constexpr std::string_view shared_class = "any machine";

using Suite = std::map<std::string, Series>;

struct Baseline {
  std::string metric;  ///< Empty until something is recorded.
  bool higher_is_better = false;
  std::set<std::string> skipped;  ///< Patterns of benchmarks that are neither judged nor stored.
  std::map<std::string, Suite> machines;
  bool imported = false;  ///< Read from a PyTorch baseline, which serves whichever machine the results name.

  /// 1 where a greater value is slower, -1 where it is faster.
  [[nodiscard]] int sign(const Series& series) const;
};

/// Reads opvet's own format, or PyTorch's table of mean and sigma. An entry that is NaN gives a series with no level.
/// Throws an InputError about `source`.
[[nodiscard]] Baseline parse_baseline(std::string_view bytes, const std::string& source);

/// Sorted, with one list a line, so that equal baselines are equal text and a change touches only its benchmark's
/// lines.
[[nodiscard]] std::string to_json(const Baseline& baseline);

/// Nothing if there is no such file.
[[nodiscard]] std::optional<Baseline> load_baseline(const std::filesystem::path& path);

/// Waits until no other writer holds the baseline's lock, and holds it while it lives.
class BaselineLock {
 public:
  explicit BaselineLock(const std::filesystem::path& path);
  BaselineLock(const BaselineLock&) = delete;
  BaselineLock& operator=(const BaselineLock&) = delete;
  ~BaselineLock();

 private:
  Descriptor folder_;
};

}  // namespace opvet::perf
