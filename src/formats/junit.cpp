#include "formats/junit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <ctime>
#include <span>

#include "formats/junit_dialect.hpp"
#include "machine/fingerprint.hpp"
#include "support/file.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

using Dialect = JunitRun::Dialect;
using Result = JunitCase::Result;

std::string_view text(pugi::xml_node node, const char* attribute) { return node.attribute(attribute).value(); }

std::string message_of(pugi::xml_node node) {
  const std::string_view message = trim(text(node, "message"));
  return std::string(message.empty() ? trim(node.child_value()) : message);
}

/// ISO 8601, as in 2024-12-02T20:06:10.512+01:00.
std::optional<std::int64_t> parse_time(const char* stamp) {
  std::tm parts{};
  const char* rest = ::strptime(stamp, "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) rest = ::strptime(stamp, "%Y-%m-%d %H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  double fraction = 0;
  if (*rest == '.') rest = std::from_chars(rest, rest + std::strlen(rest), fraction, std::chars_format::fixed).ptr;
  std::tm zone{};
  ::strptime(rest, "%z", &zone);
  return (::timegm(&parts) - zone.tm_gmtoff) * 1000 + std::llround(fraction * 1000);
}

std::string test_id(Dialect dialect, pugi::xml_node root, pugi::xml_node test) {
  const std::string_view name = text(test, "name");
  const std::string_view group = text(test, "classname");
  // GoogleTest reports a failure outside any test as a case without a name.
  if (name.empty()) return std::string(group.empty() ? text(test.parent(), "name") : group);
  if (dialect == Dialect::catch2 || group.empty() || (group == name && dialect != Dialect::gtest)) {
    return std::string(name);
  }
  return fmt::format("{}{}{}", group, text(root, "name") == "nextest-run" ? ' ' : '.', name);
}

void read_skip(Dialect dialect, pugi::xml_node skip, JunitCase& test) {
  std::string message = message_of(skip);
  const bool expected_failure = (text(skip, "type") == "pytest.xfail" && !message.starts_with("[NOTRUN]")) ||
                                message.ends_with("tagged with !mayfail");
  if (expected_failure) return;
  // CTest also calls a test skipped when it could not start it.
  const bool broken =
      dialect == Dialect::ctest && (message.starts_with("Unable to find") || message.starts_with("Required Files") ||
                                    message.starts_with("Fixture dependency") ||
                                    message.starts_with("Missing Configuration") || message.starts_with("Failed to"));
  test.result = broken ? Result::failed : Result::skipped;
  test.message = std::move(message);
}

/// The try that the element itself stands for.
JunitCase read_result(Dialect dialect, pugi::xml_node node, std::string id) {
  JunitCase test{.id = std::move(id), .seconds = node.attribute("time").as_double()};
  const std::string status = lower(text(node, "status"));
  const pugi::xml_node failure = node.child("failure") ? node.child("failure") : node.child("error");
  const std::string_view output = dialect == Dialect::catch2 ? node.child_value("system-out") : "";
  if (failure || status.starts_with("fail") || status.starts_with("error")) {
    test.result = Result::failed;
    test.message = message_of(failure);
  } else if (const pugi::xml_node skip = node.child("skipped")) {
    read_skip(dialect, skip, test);
  } else if (status == "notrun" || status == "disabled" || status == "skipped" || text(node, "result") == "skipped") {
    test.result = Result::skipped;
    test.message = status == "notrun" || status == "disabled" ? "disabled" : "";
  } else if (const std::size_t at = output.find(catch2_skip_marker); at != std::string_view::npos) {
    test.result = Result::skipped;
    test.message = split(output.substr(at + catch2_skip_marker.size()), '\n')[0];
  }
  return test;
}

/// Surefire and nextest list a test's other failed tries inside its element, and opvet's listener counts them there.
void add_tries(pugi::xml_node node, JunitCase last, std::vector<JunitCase>& cases) {
  constexpr unsigned most_counted = 100;
  const pugi::xml_node earlier = node.child("properties").find_child_by_attribute("name", "opvet_earlier_failures");
  for (unsigned i = std::min(earlier.attribute("value").as_uint(), most_counted); i > 0; --i) {
    cases.push_back({last.id, Result::failed, "failed in an earlier pass of --gtest_repeat"});
  }
  for (const pugi::xml_node child : node.children()) {
    const std::string_view tag = child.name();
    if (tag == "flakyFailure" || tag == "flakyError" || tag == "rerunFailure" || tag == "rerunError") {
      cases.push_back({last.id, Result::failed, message_of(child), child.attribute("time").as_double()});
    }
  }
  cases.push_back(std::move(last));
}

void read_pytest_cases(pugi::xml_node suite, JunitRun& run) {
  const auto files = run.properties.find("opvet_files");
  const PytestIds ids(files == run.properties.end() ? std::string_view() : files->second);
  std::set<std::string> failed;
  long long elements = 0;
  for (const pugi::xml_node node : suite.children("testcase")) {
    ++elements;
    JunitCase test = read_result(Dialect::pytest, node, ids.of(node));
    // A failure and the error in its teardown are two elements, and one try.
    const bool in_teardown = test.message.find("teardown") != std::string::npos && !node.child("failure");
    if (failed.erase(test.id) > 0 && test.result == Result::failed && in_teardown) continue;
    if (node.child("failure")) failed.insert(test.id);
    add_tries(node, std::move(test), run.cases);
  }
  // pytest's own count leaves retries out, and includes tests that were merely asked for twice.
  if (suite.attribute("tests").as_llong() != elements) mark_pytest_retries(run.cases);
}

void read_cases(Dialect dialect, pugi::xml_node root, pugi::xml_node suite, JunitRun& run) {
  if (dialect == Dialect::pytest) return read_pytest_cases(suite, run);
  for (const pugi::xml_node node : suite.children("testcase")) {
    add_tries(node, read_result(dialect, node, test_id(dialect, root, node)), run.cases);
  }
  if (suite.child("error") || suite.child("failure")) {
    run.cases.push_back(read_result(dialect, suite, std::string(text(suite, "name"))));
  }
}

void read_heading(pugi::xml_node node, JunitRun& run) {
  for (const pugi::xml_node property : node.child("properties").children("property")) {
    run.properties.emplace(text(property, "name"), text(property, "value"));
  }
  // GoogleTest writes the properties of a whole run as attributes.
  for (const char* name : {"random_seed", machine_property.data()}) {
    if (node.attribute(name)) run.properties.emplace(name, text(node, name));
  }
  if (!run.time) run.time = parse_time(node.attribute("timestamp").value());
  if (run.host.empty() && text(node, "hostname") != "tbd") run.host = text(node, "hostname");
}

void finish(JunitRun& run, const std::string& source) {
  if (run.dialect == Dialect::catch2) fold_catch2_sections(run.cases);
  for (const auto& [name, value] : run.properties) {
    if ((name == "random_seed" || name == "random-seed") && leading_integer(value)) run.seed = leading_integer(value);
    if (name == machine_property) run.machine = parse_machine(value, source);
  }
  if (std::ranges::any_of(run.cases, [](const JunitCase& test) { return test.id.empty(); })) {
    throw InputError(source, "has a <testcase> without a name");
  }
}

/// The root and every element below it that may hold tests, in the file's order.
std::vector<pugi::xml_node> suites_under(pugi::xml_node root) {
  std::vector<pugi::xml_node> suites, waiting = {root};
  while (!waiting.empty()) {
    suites.push_back(waiting.back());
    waiting.pop_back();
    for (pugi::xml_node child = suites.back().last_child(); child; child = child.previous_sibling()) {
      if (std::string_view(child.name()).starts_with("testsuite")) waiting.push_back(child);
    }
  }
  return suites;
}

/// A file that counts failures and lists none, as a runner may leave it after a crash, is no record of a clean run.
void add_unlisted_failure(std::span<const pugi::xml_node> suites, std::span<JunitRun> runs) {
  const auto failed = [](const JunitCase& test) { return test.result == Result::failed; };
  if (runs.empty() ||
      std::ranges::any_of(runs, [&](const JunitRun& run) { return std::ranges::any_of(run.cases, failed); }))
    return;
  for (std::size_t i = suites.size(); i-- > 0;) {  // Backwards, to meet a suite before those that hold it.
    const pugi::xml_node suite = suites[i];
    if (suite.attribute("failures").as_int() <= 0 && suite.attribute("errors").as_int() <= 0) continue;
    const std::string_view name = text(suite, "name");
    runs.back().cases.push_back({std::string(name.empty() ? suite.name() : name), Result::failed,
                                 "the suite counts a failure, but does not say of which test"});
    return;
  }
}

void read_root(pugi::xml_node root, std::vector<JunitRun>& runs) {
  const std::size_t before = runs.size();
  const std::vector<pugi::xml_node> suites = suites_under(root);
  for (const pugi::xml_node suite : suites) {
    if (!suite.child("testcase") && !suite.child("error") && !suite.child("failure")) continue;
    const Dialect dialect = detect_dialect(root, suite);
    if (runs.size() == before || dialect == Dialect::pytest || dialect != runs.back().dialect) {
      runs.push_back({.dialect = dialect});
      read_heading(root, runs.back());
    }
    read_heading(suite, runs.back());
    read_cases(dialect, root, suite, runs.back());
  }
  add_unlisted_failure(suites, std::span(runs).subspan(before));
}

}  // namespace

std::vector<JunitRun> parse_junit(std::string_view xml, const std::string& source) {
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(xml.data(), xml.size()); !parsed) {
    throw InputError(source,
                     fmt::format("is not whole, valid XML: {} at byte {}", lower(parsed.description()), parsed.offset));
  }
  std::vector<JunitRun> runs;
  for (const pugi::xml_node root : document.children()) {
    if (!std::string_view(root.name()).starts_with("testsuite")) {
      throw InputError(source, fmt::format("is not JUnit XML: its root is <{}>, not <testsuites>", root.name()));
    }
    read_root(root, runs);
  }
  if (runs.empty()) runs.emplace_back();
  for (JunitRun& run : runs) finish(run, source);
  return runs;
}

std::vector<JunitRun> read_junit(const std::filesystem::path& path) {
  return parse_junit(read_file(path, junit_limit_mib), path);
}

}  // namespace opvet
