#pragma once

#include <gmock/gmock.h>

#include "opvet/opvet.hpp"

namespace opvet {

/// `EXPECT_THAT(opvet::check(...), opvet::Passes())`. GoogleTest prints the whole Report when it does not.
inline auto Passes() { return testing::Field("verdict", &Report::verdict, Verdict::pass); }

/// Matches a failed Report that has a finding of this kind: for testing that a fault is caught.
inline auto FailsWith(const std::string& kind) {
  return testing::AllOf(
      testing::Field("verdict", &Report::verdict, Verdict::fail),
      testing::Field("findings", &Report::findings, testing::Contains(testing::Field("kind", &Finding::kind, kind))));
}

inline void PrintTo(const Report& report, std::ostream* out) { *out << '\n' << report << '\n'; }
inline void PrintTo(const Finding& finding, std::ostream* out) { *out << finding.kind; }

}  // namespace opvet
