#include "formats/junit_dialect.hpp"

#include <algorithm>
#include <unordered_set>

#include "support/text.hpp"

namespace opvet {
namespace {

using Result = JunitCase::Result;

std::string_view text(pugi::xml_node node, const char* attribute) { return node.attribute(attribute).value(); }

/// For an older pytest, which leaves the root unnamed, under a suite name of the user's.
bool has_pytest_shape(pugi::xml_node suite) {
  if (!suite.attribute("hostname") || !suite.attribute("skipped") || !suite.attribute("errors")) return false;
  const pugi::xml_node test = suite.child("testcase");
  return !test.attribute("status") && text(test, "name").starts_with("test_") &&
         text(test, "classname") != text(suite, "name");
}

std::string replaced(std::string_view source, char from, std::string_view to) {
  std::string out;
  for (const char letter : source) letter == from ? out += to : out += letter;
  return out;
}

std::string dotted(std::string_view path) {
  if (path.ends_with(".py")) path.remove_suffix(3);
  return replaced(path, '/', ".");
}

/// Where the module's name ends and the classes' begin.
std::size_t guess_module_end(std::string_view names) {
  std::size_t end = names.size();
  for (std::size_t dot = names.rfind('.'); dot != std::string_view::npos && dot > 0; dot = names.rfind('.', dot - 1)) {
    if (dot + 1 == end || names[dot + 1] < 'A' || names[dot + 1] > 'Z') break;
    end = dot;
  }
  return end;
}

}  // namespace

JunitRun::Dialect detect_dialect(pugi::xml_node root, pugi::xml_node suite) {
  using enum JunitRun::Dialect;
  const pugi::xml_node test = suite.child("testcase");
  if (text(root, "name") == "AllTests" || test.attribute("result")) return gtest;
  if (text(suite, "hostname") == "tbd") return catch2;
  if (text(root, "name") == "pytest tests" || text(suite, "name").starts_with("pytest")) return pytest;
  if (test.attribute("status") && text(test, "name") == text(test, "classname")) return ctest;
  return has_pytest_shape(suite) ? pytest : other;
}

PytestIds::PytestIds(std::string_view files) {
  for (const std::string_view path : split(files, '\n')) {
    if (!path.empty()) paths_.emplace(dotted(path), path);
  }
}

std::string PytestIds::of(pugi::xml_node test) const {
  // A file that could not be collected has no class name, and its dotted path as its name.
  const bool is_file = text(test, "classname").empty();
  const std::string_view names = text(test, is_file ? "name" : "classname");
  const auto join = [&](std::string_view path, std::size_t end) {
    std::string id = std::string(path) + replaced(names.substr(end), '.', "::");
    return is_file ? id : id.append("::").append(text(test, "name"));
  };
  if (const std::string_view file = text(test, "file"); !file.empty()) {
    // An inherited test names the file of its base class, which is no part of its id.
    const std::string module = dotted(file);
    if (names == module || names.starts_with(module + '.')) return join(file, module.size());
  }
  for (std::size_t end = names.size(); !paths_.empty() && end != std::string_view::npos && end > 0;
       end = names.rfind('.', end - 1)) {
    if (const auto found = paths_.find(names.substr(0, end)); found != paths_.end()) return join(found->second, end);
  }
  const std::size_t end = is_file ? names.size() : guess_module_end(names);
  return join(replaced(names.substr(0, end), '.', "/") + ".py", end);
}

void mark_pytest_retries(std::vector<JunitCase>& cases) {
  std::unordered_set<std::string_view> later;
  for (std::size_t i = cases.size(); i-- > 0;) {
    JunitCase& test = cases[i];
    if (later.insert(test.id).second || test.result != Result::passed) continue;
    test.result = Result::failed;
    test.message = "failed and was run again; pytest keeps no message for that";
  }
}

void fold_catch2_sections(std::vector<JunitCase>& cases) {
  std::vector<JunitCase> tests;
  for (JunitCase& test : cases) {
    if (tests.empty() || !test.id.starts_with(tests.back().id + '/')) {
      tests.push_back(std::move(test));
    } else if (test.result == Result::failed && tests.back().result != Result::failed) {
      tests.back().result = Result::failed;
      tests.back().message = std::move(test.message);
    }
  }
  cases = std::move(tests);
}

}  // namespace opvet
