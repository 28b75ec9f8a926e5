#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "formats/junit.hpp"

namespace opvet {

/// Tells the writer of a `<testsuite>` by the traits that each leaves.
[[nodiscard]] JunitRun::Dialect detect_dialect(pugi::xml_node root, pugi::xml_node suite);

/// Rebuilds pytest's ids from the dotted names that it writes.
class PytestIds {
 public:
  /// `files` is the plugin's list of test files, one a line; without it, capitalised names are taken for classes.
  explicit PytestIds(std::string_view files);

  [[nodiscard]] std::string of(pugi::xml_node test) const;

 private:
  Machine::Texts paths_;  ///< By dotted name.
};

/// pytest-rerunfailures writes each failed try as an empty test case, before the last try.
void mark_pytest_retries(std::vector<JunitCase>& cases);

/// Catch2 writes each section as a case, named "test/section". Joins them to their test, where that is listed.
void fold_catch2_sections(std::vector<JunitCase>& cases);

}  // namespace opvet
