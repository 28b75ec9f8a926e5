#pragma once

#include <functional>

#include "opvet/report.hpp"
#include "process/suite.hpp"

namespace opvet::flaky {

/// Runs one test under each tool of NVIDIA's compute-sanitizer while `seconds_left` is positive, and adds what they
/// saw. That is a lead and not a cause: nothing shows that the test's failure comes from it.
void add_sanitizer_leads(process::Suite& suite, const std::string& test, const std::function<double()>& seconds_left,
                         std::vector<Note>& notes, Details& details);

}  // namespace opvet::flaky
