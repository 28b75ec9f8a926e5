#pragma once

// The findings that several judges make.

#include <string>
#include <utility>

#include <algorithm>
#include "opvet/report.hpp"

namespace opvet {

/// Wrong usage, or unusable input.
[[nodiscard]] inline Finding invalid_finding(std::string subject, std::string message) {
  return {.kind = "invalid", .subject = std::move(subject), .message = std::move(message), .verdict = Verdict::invalid};
}

/// Why the absence of a fault shows nothing.
[[nodiscard]] inline Finding weak_finding(std::string subject, std::string message, std::string remedy = "") {
  Finding finding{
      .kind = "weak", .subject = std::move(subject), .message = std::move(message), .verdict = Verdict::inconclusive};
  if (!remedy.empty()) finding.notes.push_back({"to mend", std::move(remedy)});
  return finding;
}

/// Puts the findings that decide the verdict first, keeping their order otherwise, and settles the Report.
inline void settle_worst_first(Report& report) {
  std::ranges::stable_sort(
      report.findings, [](Verdict a, Verdict b) { return a != b && worse(a, b) == a; }, &Finding::verdict);
  report.settle();
}

}  // namespace opvet
