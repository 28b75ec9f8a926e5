#pragma once

#include <gmock/gmock.h>

#include "opvet/detail/replay.hpp"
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

namespace detail {

/// Puts the fingerprint in the XML report. Including this header installs it.
class MachineListener : public testing::EmptyTestEventListener {
 public:
  void OnTestProgramStart(const testing::UnitTest& /*program*/) override {
    if (under_stress() || writes_xml()) tell_stress(run_machine());
  }

  // The report keeps only the last pass of --gtest_repeat, so each test carries the count of its earlier failures.
  void OnTestStart(const testing::TestInfo& test) override {
    if (const auto found = failures_.find(&test); found != failures_.end()) {
      testing::Test::RecordProperty("opvet_earlier_failures", std::to_string(found->second));
    }
  }
  void OnTestEnd(const testing::TestInfo& test) override {
    if (test.result()->Failed()) ++failures_[&test];
  }

  void OnEnvironmentsTearDownEnd(const testing::UnitTest& /*program*/) override {
    if (under_stress()) tell_stress(run_machine());
    if (writes_xml()) testing::Test::RecordProperty("opvet_machine", machine_json(run_machine()));
  }

 private:
  static bool writes_xml() { return testing::UnitTest::GetInstance()->listeners().default_xml_generator() != nullptr; }

  std::map<const testing::TestInfo*, int> failures_;
};

/// Has a replay line run only the test that printed it.
class ReplayListener : public testing::EmptyTestEventListener {
 public:
  void OnTestStart(const testing::TestInfo& test) override {
    set_replay_argument(std::string("--gtest_filter=") + test.test_suite_name() + "." + test.name());
  }
  void OnTestEnd(const testing::TestInfo& /*test*/) override { set_replay_argument(""); }
};

inline const bool listeners_installed = [] {
  testing::UnitTest::GetInstance()->listeners().Append(new ReplayListener);
  testing::UnitTest::GetInstance()->listeners().Append(new MachineListener);
  return true;
}();

}  // namespace detail
}  // namespace opvet

/// In a test or its SetUp: `OPVET_REQUIRES("bf16", "cuda>=8.0");`. Each argument is an opvet::Capability.
#define OPVET_REQUIRES(...)                                                                  \
  do {                                                                                       \
    const ::opvet::Gate opvet_gate = ::opvet::gate({__VA_ARGS__});                           \
    if (opvet_gate.action == ::opvet::Gate::Action::fail) GTEST_FAIL() << opvet_gate.reason; \
    if (opvet_gate.action == ::opvet::Gate::Action::skip) GTEST_SKIP() << opvet_gate.reason; \
  } while (false)
