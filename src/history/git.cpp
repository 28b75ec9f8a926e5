#include "history/git.hpp"

#include <algorithm>
#include <numeric>

#include "process/run.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::history {
namespace {

/// Empty when git is absent or fails.
std::string ask_git(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "git");
  try {
    const process::Result result =
        process::run({.arguments = std::move(arguments), .timeout = 10, .output_limit = std::size_t{1} << 26});
    return result.succeeded() ? std::string(trim(result.output)) : "";
  } catch (const InputError&) {
    return "";
  }
}

bool is_hash(std::string_view name) {
  return name.size() >= 7 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace

std::string checked_out_commit() { return ask_git({"rev-parse", "--verify", "--quiet", "HEAD"}); }

void order_commits_by_git(History& history) {
  const std::vector<std::string> names = history.commits;
  if (names.size() < 2 || !std::ranges::all_of(names, is_hash)) return;
  std::vector<std::string> arguments = {"rev-list", "--no-walk=unsorted", "--timestamp"};
  arguments.insert(arguments.end(), names.begin(), names.end());
  arguments.emplace_back("--");
  const std::string answer = ask_git(std::move(arguments));
  std::vector<std::uint64_t> dates;
  for (const std::string_view line : split(answer, '\n')) dates.push_back(leading_integer(line).value_or(0));
  if (dates.size() != names.size()) return;
  std::vector<int> order(names.size()), place(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int commit) { return dates[commit]; });
  for (int i = 0; i < std::ssize(order); ++i) {
    history.commits[i] = names[order[i]];
    place[order[i]] = i;
  }
  for (History::Run& run : history.runs) {
    if (run.commit != History::unknown) run.commit = place[run.commit];
  }
}

}  // namespace opvet::history
