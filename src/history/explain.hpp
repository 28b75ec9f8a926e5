#pragma once

#include <string>

#include "history/history.hpp"
#include "opvet/report.hpp"

namespace opvet::history {

/// Sorts each troubled test into `machine`, `commit`, `always`, `intermittent` or `never-ran`.
///
/// Where neither machines nor commits matter, the chance of any `machine` finding in the whole history is at most 3%,
/// and of any `commit` finding at most 2%.
///
/// `only` is a test's id, or a part of one; empty for all. Throws InputError when it matches none.
Report explain(const History& history, const std::string& only = "");

}  // namespace opvet::history
