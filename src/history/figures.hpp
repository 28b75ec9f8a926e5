#pragma once

#include <span>

#include "history/history.hpp"
#include "opvet/report.hpp"

namespace opvet::history {

/// The runs of these tests by host, the troubled tests first.
[[nodiscard]] Figures draw_matrix(const History& history, std::span<const Test* const> tests);

}  // namespace opvet::history
