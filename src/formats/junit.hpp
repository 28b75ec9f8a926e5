#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opvet/machine.hpp"

namespace opvet {

/// One try of one test.
struct JunitCase {
  enum class Result { passed, failed, skipped };

  /// The runner's own id. pytest does not write its ids, so without opvet's plugin they are rebuilt from dotted names.
  std::string id;
  Result result = Result::passed;
  std::string message;  ///< Why it failed or was skipped.
  double seconds = 0;
};

/// One `<testsuite>` of pytest's, or otherwise one file: what a single process or job ran.
struct JunitRun {
  enum class Dialect { pytest, gtest, catch2, ctest, other };

  Dialect dialect = Dialect::other;
  std::vector<JunitCase> cases;      ///< In the order in which they ran, as far as the file tells; a retry is a case.
  Machine::Texts properties;         ///< Of the run and its suites.
  std::optional<std::int64_t> time;  ///< Its start, in milliseconds since 1970. A time without a zone counts as UTC.
  std::string host;
  /// GoogleTest's shuffle seed, Catch2's random seed, or pytest-randomly's seed as recorded by opvet's plugin.
  std::optional<std::uint64_t> seed;
  std::optional<Machine> machine;  ///< The fingerprint that opvet's plugin or listener embedded.
};

/// Reads the JUnit XML of pytest, GoogleTest, Catch2, CTest, Surefire, nextest, Bazel and the like. There is one run
/// unless several pytest files were merged. Throws an InputError about `source`.
[[nodiscard]] std::vector<JunitRun> parse_junit(std::string_view xml, const std::string& source);
[[nodiscard]] std::vector<JunitRun> read_junit(const std::filesystem::path& path);

/// Catch2 v2 cannot skip, so there a gated test prints this and its reason, and returns.
inline constexpr std::string_view catch2_skip_marker = "opvet skipped this test: ";

/// The most that `read_junit` reads.
inline constexpr std::size_t junit_limit_mib = 1024;

}  // namespace opvet
