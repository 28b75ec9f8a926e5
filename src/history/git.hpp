#pragma once

#include <string>

#include "history/history.hpp"

namespace opvet::history {

/// The commit that is checked out in the current folder; empty outside a repository, or without git.
[[nodiscard]] std::string checked_out_commit();

/// Commits are first ordered by their first run, which misplaces an old one that is tested late. Where the current
/// repository knows them all, this orders them by their dates instead.
void order_commits_by_git(History& history);

}  // namespace opvet::history
