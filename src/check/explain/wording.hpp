#pragma once

// What every Report of a check says alike, however the check ended.

#include <span>
#include <string>

#include "check/plan/case.hpp"

namespace opvet::vetting {

/// Puts the case first among the notes, under `label`, and adds its details and its replay line.
void add_case(const Problem& problem, const Case& of, std::string label, Finding& finding);

/// Says how to declare these, in the language that the check was called from.
[[nodiscard]] Note how_to_assume(const Problem& problem, std::span<const std::string> declarations);

/// A settled Report about the kernel, which also becomes the subject of the findings that have none.
Report report_of(const Problem& problem, std::vector<Finding> findings);

}  // namespace opvet::vetting
