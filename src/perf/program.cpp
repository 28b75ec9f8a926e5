#include "perf/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include "report/findings.hpp"
#include "support/environment.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::perf {
namespace {

/// Many short runs in turn tell more than a few long ones, since the machine changes less within a pair.
constexpr std::string_view seconds_per_benchmark = "0.01";
constexpr std::string_view untouched = "untouched";

/// A regular expression for exactly these names; empty if it would be too long to pass on.
std::string filter_for(const std::vector<std::string>& names) {
  constexpr std::size_t longest = 8000;
  const std::string pattern = pattern_of_names(names);
  return pattern.size() > longest ? "" : pattern;
}

/// Whether a program that times its own benchmarks printed this.
bool looks_like_suite(std::string_view output) {
  constexpr std::array signs = {
      "\nRun on (",                // Google Benchmark
      R"("library_build_type":)",  // The same, as JSON
      "Name (time in ",            // pytest-benchmark
      "\nbenchmark name  ",        // Catch2
      "# Benchmark Results",       // nvbench
      "Time (mean ± σ):",          // hyperfine
      " ns/op |",                  // nanobench
  };
  return std::ranges::any_of(signs, [&](const char* sign) { return output.find(sign) != output.npos; });
}

std::string last_lines(std::string_view output) {
  constexpr std::ptrdiff_t shown = 10;
  const std::vector<std::string_view> lines = split(trim(output), '\n');
  return fmt::to_string(fmt::join(lines.end() - std::min(shown, std::ssize(lines)), lines.end(), "\n"));
}

}  // namespace

Program::Mailbox::Mailbox() : file_(::memfd_create("opvet-results", MFD_CLOEXEC)) {
  if (!file_) throw_file_error("a file in memory", "made");
}

std::string Program::Mailbox::path() const { return fmt::format("/proc/{}/fd/{}", ::getpid(), file_.get()); }

void Program::Mailbox::clear() const {
  if (::ftruncate(file_.get(), 0) != 0 || ::pwrite(file_.get(), untouched.data(), untouched.size(), 0) < 0) {
    throw_file_error(path(), "written");
  }
}

std::optional<std::string> Program::Mailbox::contents() const {
  std::string bytes = read_file(path(), file_limit_mib);
  return bytes == untouched ? std::nullopt : std::optional(std::move(bytes));
}

process::Environment Program::google_settings() const {
  process::Environment settings = {{"BENCHMARK_OUT", google_results_.path()}, {"BENCHMARK_OUT_FORMAT", "json"}};
  if (environment("BENCHMARK_MIN_TIME").empty()) settings["BENCHMARK_MIN_TIME"] = seconds_per_benchmark;
  return settings;
}

process::Environment Program::pytest_settings() const {
  return {{"PYTEST_ADDOPTS", fmt::format("--benchmark-max-time={} {} --benchmark-json={}{}", seconds_per_benchmark,
                                         environment("PYTEST_ADDOPTS"), pytest_results_.path(),
                                         kind_ == Kind::pytest_benchmark ? " --benchmark-only" : "")}};
}

process::Result Program::launch(process::Environment settings, double seconds) const {
  google_results_.clear();
  pytest_results_.clear();
  return process::run({.arguments = process::shell(line_),
                       .environment = std::move(settings),
                       .timeout = seconds,
                       .merge_errors = true});
}

std::optional<std::vector<Reading>> Program::readings_of(const process::Result& result) const {
  if (result.ending == process::Ending::timed_out) return std::nullopt;
  if (!result.succeeded()) {
    Finding finding = invalid_finding(line_, "the command " + describe(result));
    if (!trim(result.output).empty()) finding.notes.push_back({"its output", last_lines(result.output)});
    throw InvalidRun{{finding}};
  }
  if (kind_ != Kind::plain) {
    const Mailbox& results = kind_ == Kind::google_benchmark ? google_results_ : pytest_results_;
    return parse_results(results.contents().value_or(""), line_, metric_);
  }
  if (metric_ != real_time && metric_ != cpu_time) {
    throw InputError(line_,
                     fmt::format("is no suite of benchmarks, so it has no metric '{}'; use real or cpu", metric_));
  }
  const double seconds = metric_ == cpu_time ? result.cpu_seconds : result.wall_seconds;
  return std::vector{Reading{.value = seconds, .unit = "s", .problem = value_problem(seconds)}};
}

std::optional<std::vector<Reading>> Program::first_run(bool whole, double seconds) {
  if (trim(line_).empty()) throw InputError("command", "is empty");
  if (whole) return readings_of(launch({}, seconds));
  // A suite that went unrecognised would be timed whole, and would pass: it runs for a set time, however slow its code.
  for (const std::string_view option : {"--benchmark_out=", "--benchmark-json"}) {
    if (line_.find(option) == std::string::npos) continue;
    throw InputError(line_, fmt::format("must not have the option {}, since opvet collects the results", option));
  }
  process::Environment settings = google_settings();
  settings.merge(pytest_settings());
  process::Result result = launch(settings, seconds);
  if (!result.succeeded() && result.output.find("unrecognized arguments: --benchmark") != std::string::npos) {
    result = launch(google_settings(), seconds - result.wall_seconds);  // It is pytest, without pytest-benchmark.
  }
  // Google Benchmark prints this once. Of several executables, only the last one's results would be seen.
  if (result.output.find("\nRun on (") != result.output.rfind("\nRun on (")) {
    throw InputError(line_, "runs several Google Benchmark executables; compare them one at a time");
  }
  if (google_results_.contents()) kind_ = Kind::google_benchmark;
  if (!pytest_results_.contents().value_or("").empty()) kind_ = Kind::pytest_benchmark;
  if (kind_ == Kind::plain && result.succeeded() && looks_like_suite(result.output)) {
    throw InputError(
        line_,
        "times its own benchmarks, but their results did not reach opvet. Google Benchmark and "
        "pytest-benchmark must not choose their own result file or run in a container; judge other suites' files with "
        "perf gate. --whole times it as it is");
  }
  return readings_of(result);
}

std::optional<std::vector<Reading>> Program::run(const std::vector<std::string>& wanted, double seconds) {
  process::Environment settings;
  if (kind_ == Kind::pytest_benchmark) settings = pytest_settings();
  if (kind_ == Kind::google_benchmark) {
    settings = google_settings();
    if (std::string filter = filter_for(wanted); !filter.empty()) settings["BENCHMARK_FILTER"] = std::move(filter);
  }
  return readings_of(launch(std::move(settings), seconds));
}

}  // namespace opvet::perf
