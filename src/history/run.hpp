#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/junit.hpp"
#include "opvet/machine.hpp"

namespace opvet::history {

/// One job, as it is stored. What is not known is empty.
struct Run {
  /// Names what was recorded: the digest of a JUnit file, or a run of `stress`. Together with the machine, host and
  /// commit it is the run's identity.
  std::string source;
  std::string machine;  ///< The fingerprint's JSON, without the host name.
  std::string host;
  std::string commit;
  std::int64_t time = 0;   ///< Its start, in milliseconds since 1970.
  std::int64_t added = 0;  ///< When it was first recorded, in microseconds. Orders runs of the same time.
  std::string command;     ///< From `stress`, which records a failure outside of every test under this id.
  std::vector<JunitCase> attempts;

  void set_machine(Machine fingerprint);
};

/// Adds the facts and versions that only `other` has.
void add_missing(Machine& machine, const Machine& other);

/// What the user says about a JUnit file.
struct Origin {
  std::optional<Machine> machine;  ///< Replaces an embedded fingerprint, but for the facts and versions in that.
  std::string commit;
  std::int64_t now = 0;  ///< In microseconds since 1970.
};

/// The runs of a JUnit file that hold a test. Throws an InputError about `name`.
[[nodiscard]] std::vector<Run> runs_in_junit(std::string_view xml, const std::string& name, const Origin& origin);

[[nodiscard]] std::int64_t microseconds_now();

}  // namespace opvet::history
