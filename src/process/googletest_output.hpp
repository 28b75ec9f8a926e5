#pragma once

// Two readers of a GoogleTest program's output. Each takes every line, and then gives the run its attempts.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "process/suite.hpp"

namespace opvet::process {

/// Follows the standard printer, which names the running test even if it crashes.
class Transcript {
 public:
  void read(std::string_view line);
  void finish(SuiteRun& run);

 private:
  bool end(std::string_view line, std::string_view marker, Outcome outcome);

  std::vector<Attempt> attempts_;
  std::string running_;
  std::string printed_;
};

/// Picks out the XML report that ends each repeat. A crash leaves none, so it is blamed on no test.
class XmlReports {
 public:
  explicit XmlReports(std::string source) : source_(std::move(source)) {}

  void read(std::string_view line);
  void finish(SuiteRun& run);

 private:
  std::string source_;
  std::vector<Attempt> attempts_;
  std::string report_;
  std::string printed_;
};

}  // namespace opvet::process
