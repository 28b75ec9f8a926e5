#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/document.hpp"

namespace opvet::cli {

/// What --junit, --markdown and --html ask for.
class ReportFiles {
 public:
  /// Takes the raw arguments before any `--`.
  explicit ReportFiles(std::span<const std::string_view> arguments);

  /// Throws InputError if a file has no name, or would replace one that the command uses.
  void validate() const;

  /// Whether one of them is standard output.
  [[nodiscard]] bool takes_output() const;

  /// Each file that cannot be written adds an `invalid` finding, and the summary keeps the verdict. Unless the command
  /// line was `understood`, only a report is replaced: with a name left out, the word after the option is an input.
  void write(Report& report, bool understood) const;

 private:
  struct Request {
    const Format* format;
    std::string path;
    std::string objection;  ///< Why it must not be written, if so.
  };

  std::vector<Request> requests_;
};

}  // namespace opvet::cli
