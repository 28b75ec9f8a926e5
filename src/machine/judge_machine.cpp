#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "machine/capability.hpp"
#include "machine/features.hpp"
#include "machine/fingerprint.hpp"
#include "support/words.hpp"

namespace opvet {
namespace {

std::string lines_of(const Machine::Texts& texts) {
  std::vector<std::string> lines;
  for (const auto& [key, value] : texts) lines.push_back(fmt::format("{}={}", key, value));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::vector<Note> describe(const Machine& machine, const std::vector<std::string_view>& capabilities) {
  std::vector<std::string> gpus;
  gpus.reserve(machine.gpus.size());
  for (const Gpu& gpu : machine.gpus) {
    gpus.push_back(fmt::format("{}, compute capability {}, driver {}", gpu.name,
                               compute_capability_text(gpu.compute_capability), machine.gpu_driver));
  }
  if (gpus.empty() && !describes_cpu_only(machine)) gpus.emplace_back("none");
  std::vector<std::string_view> vector_features, others;
  for (const std::string& name : machine.features) {
    (std::ranges::count(compute_features(), name) > 0 ? vector_features : others).push_back(name);
  }
  Machine::Texts settings = machine.settings;
  if (!describes_cpu_only(machine)) settings.emplace("flush-to-zero", "off");
  std::vector<Note> notes = {{"host", machine.host},
                             {"cpu", machine.cpu},
                             {"arch", machine.arch},
                             {"cores", machine.cores > 0 ? std::to_string(machine.cores) : ""},
                             {"capabilities", capabilities.empty() ? "none" : wrapped(capabilities)},
                             {"vector features", wrapped(vector_features)},
                             {"other features", wrapped(others)},
                             {"gpus", fmt::format("{}", fmt::join(gpus, "\n"))},
                             {"os", machine.os},
                             {"kernel", machine.kernel},
                             {"libc", machine.libc},
                             {"settings", lines_of(settings)},
                             {"versions", lines_of(machine.versions)},
                             {"facts", lines_of(machine.facts)}};
  std::erase_if(notes, [](const Note& note) { return note.text.empty(); });
  return notes;
}

}  // namespace

Report judge_machine(const Machine& machine, std::span<const std::string> required) {
  Report report{.subject = "env", .details = to_details(machine), .machine = summary(machine)};
  std::vector<std::string_view> capabilities;
  for (const std::string_view name : named_capabilities) {
    if (!why_missing(machine, name)) capabilities.push_back(name);
  }
  report.details.push_back({"capabilities", capabilities});
  if (!describes_cpu_only(machine))
    report.details.push_back({"flush_to_zero", machine.settings.contains("flush-to-zero")});
  for (const std::string& name : required) {
    if (auto why = why_missing(machine, name)) {
      report.findings.push_back({.kind = "missing", .subject = name, .message = std::move(*why)});
    }
  }
  if (required.empty()) {
    report.summary = hardware_name(machine);
    report.notes = describe(machine, capabilities);
  } else if (report.findings.empty()) {
    report.summary = fmt::format("{} has {}", plain_model(machine.cpu), fmt::join(required, ", "));
  }
  report.settle();
  return report;
}

}  // namespace opvet
