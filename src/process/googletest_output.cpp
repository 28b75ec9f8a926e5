#include "process/googletest_output.hpp"

#include "formats/junit.hpp"
#include "process/adapter.hpp"
#include "support/text.hpp"

namespace opvet::process {
namespace {

/// A marker may follow output that lacks a newline.
std::string_view after(std::string_view line, std::string_view marker) {
  const std::size_t at = line.find(marker);
  return at == line.npos ? "" : line.substr(at + marker.size());
}

void keep_tail(std::string& printed, std::string_view line) {
  printed.append(line) += '\n';
  if (printed.size() > 65536) printed = last_part(printed) + '\n';
}

Outcome outcome_of(JunitCase::Result result) {
  if (result == JunitCase::Result::failed) return Outcome::failed;
  return result == JunitCase::Result::skipped ? Outcome::skipped : Outcome::passed;
}

}  // namespace

void Transcript::read(std::string_view line) {
  if (running_.empty()) {
    running_ = trim(after(line, "[ RUN      ] "));
    printed_.clear();
  } else if (!end(line, "[       OK ] ", Outcome::passed) && !end(line, "[  FAILED  ] ", Outcome::failed) &&
             !end(line, "[  SKIPPED ] ", Outcome::skipped)) {
    keep_tail(printed_, line);
  }
}

void Transcript::finish(SuiteRun& run) {
  run.attempts = std::move(attempts_);
  if (!running_.empty()) run.attempts.push_back(cut_short(running_, run, printed_));
}

bool Transcript::end(std::string_view line, std::string_view marker, Outcome outcome) {
  const std::string_view rest = after(line, marker);
  if (rest.substr(0, rest.find_first_of(" ,\r")) != running_) return false;
  const double milliseconds = leading_integer(rest.substr(rest.rfind('(') + 1)).value_or(0);
  attempts_.push_back({.test = std::exchange(running_, {}),
                       .outcome = outcome,
                       .seconds = milliseconds / 1000,
                       .message = outcome == Outcome::passed ? "" : last_part(printed_)});
  return true;
}

void XmlReports::read(std::string_view line) {
  // A list of tests starts the same way, but counts no failures.
  const bool starts = line.starts_with("<testsuites tests=") && line.find(" failures=") != line.npos;
  if (report_.empty() && !starts) {
    if (!line.ends_with(R"(encoding="UTF-8"?>)")) keep_tail(printed_, line);
    return;
  }
  report_.append(line) += '\n';
  if (line != "</testsuites>") return;
  for (JunitRun& run : parse_junit(std::exchange(report_, {}), source_)) {
    for (JunitCase& tried : run.cases) {
      if (tried.result == JunitCase::Result::skipped && tried.message == "disabled") continue;
      attempts_.push_back({std::move(tried.id), outcome_of(tried.result), tried.seconds, std::move(tried.message)});
    }
  }
}

void XmlReports::finish(SuiteRun& run) {
  run.attempts = std::move(attempts_);
  run.process.output = std::move(printed_);
}

}  // namespace opvet::process
