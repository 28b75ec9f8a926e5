#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/benchmarks/reading.hpp"
#include "opvet/report.hpp"
#include "process/run.hpp"
#include "support/file.hpp"

namespace opvet::perf {

/// Thrown when a command fails, or gives a result that cannot be used.
struct InvalidRun {
  std::vector<Finding> findings;
};

/// One side of `perf compare`: a line of shell, which may turn out to be a suite of benchmarks.
///
/// Suites are steered through their environment, so that a wrapper script works too, and other programs see no change.
class Program {
 public:
  enum class Kind { plain, google_benchmark, pytest_benchmark };

  Program(std::string line, std::string metric) : line_(std::move(line)), metric_(std::move(metric)) {}

  /// Runs it for the first time, which warms it up and, unless it is to be timed `whole`, shows what kind it is.
  /// Gives nothing if it takes longer than `seconds`. A plain command has one reading, without a name.
  std::optional<std::vector<Reading>> first_run(bool whole, double seconds);

  /// Runs it again. A suite may leave out the benchmarks that are not `wanted`.
  std::optional<std::vector<Reading>> run(const std::vector<std::string>& wanted, double seconds);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const std::string& line() const { return line_; }

 private:
  /// A file in memory that other processes can open by its path. It is never left behind.
  class Mailbox {
   public:
    Mailbox();
    [[nodiscard]] std::string path() const;
    void clear() const;

    /// What was written since it was cleared; nothing if no process opened it for writing.
    [[nodiscard]] std::optional<std::string> contents() const;

   private:
    Descriptor file_;
  };

  [[nodiscard]] process::Environment google_settings() const;
  [[nodiscard]] process::Environment pytest_settings() const;
  [[nodiscard]] process::Result launch(process::Environment settings, double seconds) const;
  [[nodiscard]] std::optional<std::vector<Reading>> readings_of(const process::Result& result) const;

  std::string line_;
  std::string metric_;
  Kind kind_ = Kind::plain;
  Mailbox google_results_;
  Mailbox pytest_results_;
};

}  // namespace opvet::perf
