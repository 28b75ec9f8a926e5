#include <memory>

#include "commands.hpp"
#include "machine/capability.hpp"
#include "machine/fingerprint.hpp"
#include "report/json.hpp"
#include "support/environment.hpp"
#include "support/file.hpp"

namespace opvet::cli {
namespace {

struct EnvOptions {
  std::optional<std::string> from, save;
  std::vector<std::string> required;
};

/// CPU text says nothing about settings, so it is judged under the oneDNN cap that is in force here.
Machine under_own_cap(Machine machine) {
  if (!describes_cpu_only(machine)) return machine;
  for (const std::string_view variable : cap_variables) {
    if (const std::string cap = environment(variable); !cap.empty()) machine.settings.emplace(variable, cap);
  }
  return machine;
}

Report run_env(const EnvOptions& options) {
  const Machine machine = options.from ? load_machine(*options.from) : this_machine();
  Report report = judge_machine(options.required.empty() ? machine : under_own_cap(machine), options.required);
  if (options.save) write_file(*options.save, to_json(Value(to_details(machine))) + '\n');
  return report;
}

}  // namespace

void add_env_command(Commands& commands) {
  const auto options = std::make_shared<EnvOptions>();
  CLI::App& command =
      commands.add(commands.root(), "env", "Describe this machine, and check its capabilities",
                   "opvet env --require bf16 cuda --save machine.json", [options] { return run_env(*options); });
  command.add_option("--from", options->from, "Read a saved fingerprint, /proc/cpuinfo or lscpu text instead")
      ->type_name("FILE");
  command.add_option("--require", options->required, "Fail unless present: bf16, cuda>=8.0, avx2 and so on")
      ->type_name("CAPABILITY")
      ->delimiter(',');
  command.add_option("--save", options->save, "Write the fingerprint, for --machine")->type_name("FILE");
}

}  // namespace opvet::cli
