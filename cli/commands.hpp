#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <map>
#include <string>

#include "opvet/report.hpp"

namespace opvet::cli {

/// The command line. A subcommand only parses and returns a Report: printing and the exit code are done here, for all.
class Commands {
 public:
  Commands();

  [[nodiscard]] CLI::App& root() { return root_; }

  /// Adds a subcommand, to which the caller then adds options. `--help` ends with the example.
  /// An exception from `action` becomes an invalid Report.
  CLI::App& add(CLI::App& parent, const std::string& name, const std::string& description, const std::string& example,
                std::function<Report()> action);

  /// Returns the exit code.
  int run(int argc, char** argv);

 private:
  [[nodiscard]] Report chosen_action() const;

  CLI::App root_;
  std::map<const CLI::App*, std::function<Report()>> actions_;
};

void add_compare_command(Commands& commands);
void add_env_command(Commands& commands);
void add_history_commands(Commands& commands);
void add_stress_command(Commands& commands);
void add_flaky_command(Commands& commands);
void add_perf_commands(Commands& commands);

}  // namespace opvet::cli
