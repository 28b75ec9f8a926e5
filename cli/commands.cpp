#include "commands.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <span>

#include "support/input_error.hpp"

namespace opvet::cli {
namespace {

/// Read from the raw arguments, since a command line that does not parse gets its error in JSON too.
bool wants_json(std::span<char*> arguments) {
  const auto own_end = std::ranges::find(arguments, std::string_view("--"));
  return std::find(arguments.begin(), own_end, std::string_view("--json")) != own_end;
}

bool wants_colour(int descriptor) {
  const char* no_colour = std::getenv("NO_COLOR");
  return ::isatty(descriptor) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

int print(const Report& report, bool json) {
  if (json) {
    std::cout << to_json(report) << '\n';
  } else {
    std::cout << to_text(report, wants_colour(STDOUT_FILENO)) << '\n';
  }
  if (std::cout.flush()) return exit_code(report.verdict);
  std::cerr << "opvet: the report could not be written to standard output\n";
  return exit_code(Verdict::invalid);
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
  command.add_flag("--json")->description("Print the report as JSON");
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
  Report report;
  try {
    root_.parse(argc, argv);
    report = chosen_action();
  } catch (const CLI::Success& help) {
    return root_.exit(help);
  } catch (const CLI::ParseError& error) {
    report = invalid_report("usage", std::string(error.what()) + "; see --help");
  } catch (const InputError& error) {
    report = invalid_report(error.subject, error.cause);
  } catch (const std::exception& error) {
    report = invalid_report("opvet", error.what());
  }
  return print(report, wants_json({argv, argv + argc}));
}

}  // namespace opvet::cli
