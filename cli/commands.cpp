#include "commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "report_files.hpp"
#include "support/environment.hpp"
#include "support/input_error.hpp"

namespace opvet::cli {
namespace {

bool wants_colour(int descriptor) {
  return ::isatty(descriptor) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

int print(const Report& report, bool json, bool output_is_taken) {
  if (output_is_taken) {
    std::cerr << to_text(report, wants_colour(STDERR_FILENO)) << '\n';
  } else {
    std::cout << (json ? to_json(report) : to_text(report, wants_colour(STDOUT_FILENO))) << '\n';
  }
  if (std::cout.flush()) return exit_code(report.verdict);
  std::cerr << "opvet: the report could not be written to standard output\n";
  return exit_code(Verdict::invalid);
}

Report out_of_memory() { return invalid_report("opvet", "ran out of memory; allow it more, or split the input"); }

/// CLI11 takes a misspelt subcommand for a missing one.
std::string usage_error(const CLI::App& root, const CLI::ParseError& error) {
  const CLI::App* command = &root;
  while (!command->get_subcommands().empty()) command = command->get_subcommands()[0];
  std::vector<std::string> names;
  for (const CLI::App* choice : command->get_subcommands({})) names.push_back(choice->get_name());
  if (names.empty()) return error.what();
  std::vector<std::string> unknown = command->remaining();
  std::erase_if(unknown, [](const std::string& word) { return word.starts_with('-'); });
  return fmt::format("{}; choose from {}",
                     unknown.empty() ? "a subcommand is required" : "'" + unknown[0] + "' is no subcommand",
                     fmt::join(names, ", "));
}

}  // namespace

Commands::Commands()
    : root_("Tests numerical kernels. Exit codes: 0 pass, 1 fail, 2 invalid, 3 inconclusive.", "opvet") {
  root_.set_version_flag("--version", "opvet " OPVET_VERSION);
  root_.require_subcommand(1);
  root_.footer("Example:\n  opvet compare actual.npy expected.npy");
}

CLI::App& Commands::add(CLI::App& parent, const std::string& name, const std::string& description,
                        const std::string& example, std::function<Report()> action) {
  CLI::App& command = *parent.add_subcommand(name, description);
  command.require_subcommand(0);
  command.add_flag("--json")->description("Print the report as JSON")->group("Reports");
  for (const Format* format : file_formats) {
    command.add_option("--" + std::string(format->name))
        ->description("Also write " + std::string(format->description))
        ->type_name("FILE")
        ->group("Reports");
  }
  command.footer("Example:\n  " + example);
  actions_[&command] = std::move(action);
  return command;
}

Report Commands::chosen_action() const {
  const CLI::App* command = &root_;
  while (!actions_.contains(command)) command = command->get_subcommands().at(0);
  return actions_.at(command)();
}

int Commands::run(int argc, char** argv) {
  // Read raw, since a command line that does not parse gets its error in the wanted formats too.
  const std::vector<std::string_view> own(argv + 1, std::find(argv + 1, argv + argc, std::string_view("--")));
  const ReportFiles files(own);
  Report report;
  bool understood = false;
  try {
    root_.parse(argc, argv);
    files.validate();
    understood = true;
    report = chosen_action();
  } catch (const CLI::Success& help) {
    return root_.exit(help);
  } catch (const CLI::ParseError& error) {
    report = invalid_report("usage", usage_error(root_, error) + "; see --help");
  } catch (const InputError& error) {
    report = invalid_report(error.subject, error.cause);
  } catch (const std::bad_alloc&) {
    report = out_of_memory();
  } catch (const std::exception& error) {
    report = invalid_report("opvet", error.what());
  }
  const bool json = std::ranges::count(own, "--json") > 0;
  try {
    files.write(report, understood);
    return print(report, json, files.takes_output());
  } catch (const std::bad_alloc&) {
    report = {};  // This makes room for the message.
    return print(out_of_memory(), json, files.takes_output());
  }
}

}  // namespace opvet::cli
