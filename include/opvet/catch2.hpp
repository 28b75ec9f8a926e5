#pragma once

// With both versions installed, v2 is used when its single header was included first.
#if !defined(TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED) && __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers.hpp>
#define OPVET_CATCH2_VERSION 3
#else
#ifndef TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED
#include <catch2/catch.hpp>
#endif
#define OPVET_CATCH2_VERSION 2
#endif

#include <iostream>
#include <string>
#include <utility>

#include "opvet/opvet.hpp"

namespace opvet {

// The namespace keeps these apart from the GoogleTest matchers of the same names, in a program that links both.
inline namespace catch2 {

#if OPVET_CATCH2_VERSION == 3
using ReportMatcher = Catch::Matchers::MatcherBase<Report>;
#else
using ReportMatcher = Catch::MatcherBase<Report>;
#endif

/// `REQUIRE_THAT(opvet::check(...), opvet::Passes())`. Catch2 prints the whole Report when it does not.
class Passes final : public ReportMatcher {
 public:
  bool match(const Report& report) const override { return report.passed(); }
  std::string describe() const override { return "passes"; }
};

/// Matches a failed Report that has a finding of this kind: for testing that a fault is caught.
class FailsWith final : public ReportMatcher {
 public:
  explicit FailsWith(std::string kind) : kind_(std::move(kind)) {}

  bool match(const Report& report) const override {
    return report.verdict == Verdict::fail && report.find(kind_) != nullptr;
  }
  std::string describe() const override { return "fails with a finding of kind \"" + kind_ + "\""; }

 private:
  std::string kind_;
};

/// Shows `opvet stress` the machine when the program starts, in case it crashes, and again with its facts at the end.
inline const struct MachineTeller {
  MachineTeller() { tell(); }
  MachineTeller(const MachineTeller&) = delete;
  MachineTeller& operator=(const MachineTeller&) = delete;
  ~MachineTeller() { tell(); }

  static void tell() {
    if (detail::under_stress()) detail::tell_stress(detail::run_machine());
  }
} machine_teller;

}  // namespace catch2
}  // namespace opvet

template <>
struct Catch::StringMaker<opvet::Report> {
  static std::string convert(const opvet::Report& report) { return opvet::to_text(report) + "\n"; }
};

#if OPVET_CATCH2_VERSION == 3 && defined(SKIP)
#define OPVET_CATCH2_SKIP(reason) SKIP(reason)
#else
// Before v3.3 Catch2 cannot skip. The test returns, and leaves a line by which opvet's readers know that it did not
// run.
#define OPVET_CATCH2_SKIP(reason)                                 \
  do {                                                            \
    std::cout << "opvet skipped this test: " << (reason) << '\n'; \
    return;                                                       \
  } while (false)
#endif

/// In a test case: `OPVET_REQUIRES("bf16", "cuda>=8.0");`. Each argument is an opvet::Capability.
#define OPVET_REQUIRES(...)                                                                     \
  do {                                                                                          \
    const ::opvet::Gate opvet_gate = ::opvet::gate({__VA_ARGS__});                              \
    if (opvet_gate.action == ::opvet::Gate::Action::fail) FAIL(opvet_gate.reason);              \
    if (opvet_gate.action == ::opvet::Gate::Action::skip) OPVET_CATCH2_SKIP(opvet_gate.reason); \
  } while (false)
