#include "flaky/flaky.hpp"

#include <cmath>

#include "commands.hpp"
#include "support/input_error.hpp"

namespace opvet::cli {
namespace {

using process::Framework;

const std::map<std::string, Framework> frameworks = {{"gtest", Framework::googletest},
                                                     {"pytest", Framework::pytest},
                                                     {"catch2", Framework::catch2},
                                                     {"ctest", Framework::ctest},
                                                     {"plain", Framework::plain}};

void require_seconds(const char* option, std::optional<double> seconds) {
  if (seconds && !(std::isfinite(*seconds) && *seconds > 0))
    throw InputError(option, "must be a positive number of seconds");
}

}  // namespace

void add_flaky_command(Commands& commands) {
  const auto options = std::make_shared<flaky::Options>();
  CLI::App& command = commands.add(commands.root(), "flaky", "Find why a test fails only sometimes, by experiment",
                                   "opvet flaky --test tests/test_nms.py::test_counts -- pytest tests", [options] {
                                     require_seconds("--budget", options->budget);
                                     require_seconds("--timeout", options->timeout);
                                     return flaky::find_causes(*options);
                                   });
  command.add_option("--test", options->test, "The test to study; without it, hunt for flaky tests")->type_name("ID");
  command
      .add_option_function<std::string>(
          "--from", [options](const std::string& path) { options->from = path; },
          "Study the failures in this report, starting from its order and seed")
      ->type_name("JUNIT_XML");
  command.add_option("--budget", options->budget, "The time to spend (default: up to 300)")->type_name("SECONDS");
  command.add_option("--timeout", options->timeout, "A run that takes longer has failed (default: learned)")
      ->type_name("SECONDS");
  command.add_option("--jobs", options->jobs, "Let this many runs overlap; only for tests that share no files")
      ->check(CLI::Range(1, 256));
  command
      .add_option_function<std::string>(
          "--runner", [options](const std::string& name) { options->framework = frameworks.at(name); },
          "The kind of command, if a script hides it")
      ->check(CLI::IsMember(frameworks));
  command.add_flag("--restart", options->restart, "Ignore an interrupted search");
  command.add_option("TEST_COMMAND", options->command, "The command that runs the tests, after --")->required();
}

}  // namespace opvet::cli
