#pragma once

#include <span>
#include <string>

#include "perf/run.hpp"

// The changes that a user makes to a baseline on purpose. Each returns a line that says what it did, and throws
// std::invalid_argument for a name that fits no benchmark.
namespace opvet::perf {

/// Adds a valid run without judging it.
std::string record(const Run& run, Baseline& baseline);

/// Makes this run the level of the benchmarks that fit the patterns, and leaves the others alone.
std::string accept(const Run& run, Baseline& baseline, std::span<const std::string> patterns);

std::string rename(Baseline& baseline, const std::string& from, const std::string& to);
std::string drop(Baseline& baseline, std::span<const std::string> patterns);
std::string skip(Baseline& baseline, std::span<const std::string> patterns);
std::string unskip(Baseline& baseline, std::span<const std::string> patterns);

}  // namespace opvet::perf
