#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opvet/report.hpp"

namespace opvet::perf {

enum class Side { old_code, new_code };

/// One benchmark that both sides have.
struct Entrant {
  std::string name;
  double margin = 0.02;
  std::string unit = "s";
  bool higher_is_better = false;
};

/// All that paired timing needs from the outside world.
struct Race {
  std::vector<Entrant> entrants;

  /// Runs one side once, and gives a finite, positive value for each of the entrants with these indices; or nothing, if
  /// that takes longer than `seconds_left`.
  std::function<std::optional<std::vector<double>>(Side, const std::vector<std::size_t>&, double seconds_left)> measure;

  std::function<double()> clock;  ///< Seconds since the budget began.
  double budget = 0;
  std::uint64_t seed = 0;          ///< Of the order within each pair.
  std::string_view budget_option;  ///< How the user spells a budget, up to the number.
  std::function<void(std::string_view)> show_progress;
};

/// Times pairs until every entrant has its answer or the budget is spent. The Report's `benchmarks` detail has a row
/// for each entrant; that of a lone entrant is among the Report's own details too.
Report run_race(const Race& race);

}  // namespace opvet::perf
