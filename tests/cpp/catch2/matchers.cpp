// Builds against Catch2 v2 here, and against v3 in the full suite.
#include "opvet/catch2.hpp"

namespace {

opvet::Report report_with(const std::string& kind, opvet::Verdict verdict) {
  opvet::Report report;
  report.findings.push_back({.kind = kind,
                             .subject = "softmax",
                             .message = "the last column is wrong",
                             .verdict = verdict,
                             .notes = {{"fails when", "n % 16 != 0"}}});
  report.settle();
  return report;
}

}  // namespace

TEST_CASE("Passes matches a pass alone") {
  CHECK_THAT(report_with("note", opvet::Verdict::pass), opvet::Passes());
  CHECK_THAT(report_with("values", opvet::Verdict::fail), !opvet::Passes());
  CHECK_THAT(report_with("weak", opvet::Verdict::inconclusive), !opvet::Passes());
  CHECK_THAT(opvet::invalid_report("a.npy", "is truncated"), !opvet::Passes());
  CHECK_THAT(opvet::Report(), !opvet::Passes());
}

TEST_CASE("FailsWith needs both the verdict and the kind") {
  const opvet::Report failed = report_with("values", opvet::Verdict::fail);
  CHECK_THAT(failed, opvet::FailsWith("values"));
  CHECK_THAT(failed, !opvet::FailsWith("shape"));
  CHECK_THAT(failed, opvet::FailsWith("shape") || opvet::FailsWith("values"));
  CHECK_THAT(report_with("weak", opvet::Verdict::inconclusive), !opvet::FailsWith("weak"));
}

// Hidden, since it fails on purpose: its output is what gets checked.
TEST_CASE("A mismatch prints the Report", "[.output]") {
  CHECK_THAT(report_with("values", opvet::Verdict::fail), opvet::Passes());
}
