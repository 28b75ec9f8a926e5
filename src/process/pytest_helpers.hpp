#pragma once

#include <filesystem>

#include "process/suite.hpp"
#include "support/temporary_folder.hpp"

namespace opvet::process {

/// Puts the Python files of src/process/pytest there.
void write_pytest_helpers(const TemporaryFolder& folder);

/// A folder in the user's cache that holds the same files, for commands that are run after opvet has ended.
[[nodiscard]] std::filesystem::path lasting_pytest_helpers();

/// What opvet_runner.py recorded in one process.
struct PytestEvents {
  std::vector<std::string> collected;
  std::vector<std::vector<std::string>> words;  ///< For each of those: see `words_in` in opvet_runner.py.
  std::vector<std::string> arguments;           ///< Those that name files, folders or tests.
  std::string root;                             ///< The folder to which ids are relative.
  std::set<std::string> traits;                 ///< See `describe_collection` in opvet_runner.py.
  std::vector<Attempt> attempts;
  std::vector<std::string> running;
  std::set<std::string> libraries;
};

/// Reads and removes the file. An absent one holds nothing.
[[nodiscard]] PytestEvents take_pytest_events(const std::filesystem::path& path);

}  // namespace opvet::process
