#include <fmt/format.h>

#include <algorithm>

#include "machine/capability.hpp"
#include "machine/probe.hpp"
#include "support/environment.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

constexpr std::string_view user_prefix = "user:";

bool is_about_gpus(std::string_view capability) { return canonical_capability(capability).starts_with("cuda"); }

/// Those entries of OPVET_MUST_HAVE that the machine lacks, and those that name a predicate.
std::vector<std::string> broken_promises(const Machine& machine, std::string_view must_have) {
  std::vector<std::string> broken;
  for (const std::string_view piece : split(must_have, ',')) {
    const std::string_view entry = trim(piece);
    try {
      if (entry.starts_with(user_prefix)) {
        broken.emplace_back(entry);
      } else if (!entry.empty() && why_missing(machine, entry)) {
        broken.push_back(canonical_capability(entry));
      }
    } catch (const InputError& error) {
      throw InputError("OPVET_MUST_HAVE", error.subject + " " + error.cause);
    }
  }
  return broken;
}

/// A host that should have "cuda" and does not may not skip a test of "cuda:bf16" either.
bool covers(std::string_view promise, std::string_view need) {
  if (promise.starts_with("cuda")) return need.starts_with("cuda");
  if (promise.starts_with("bf16")) return need.starts_with("bf16");
  return promise == need;
}

}  // namespace

Gate gate_on(const Machine& machine, std::span<const Capability> needs, std::string_view must_have) {
  const std::vector<std::string> broken = broken_promises(machine, must_have);
  Gate gate;
  const auto miss = [&](const Capability& need, const std::string& name, const std::string& why) {
    const auto promise = std::ranges::find_if(broken, [&](const std::string& entry) { return covers(entry, name); });
    gate.reason += fmt::format("{}needs {}: {}", gate.reason.empty() ? "" : "; ", need.name, why);
    if (promise != broken.end()) gate.reason += fmt::format(", but OPVET_MUST_HAVE lists {}", *promise);
    gate.action = std::max(gate.action, promise == broken.end() ? Gate::Action::skip : Gate::Action::fail);
  };
  for (const Capability& need : needs) {
    if (need.holds) continue;
    if (const auto why = why_missing(machine, need.name)) miss(need, canonical_capability(need.name), *why);
  }
  // A predicate may rely on the named capabilities, and on the predicates before it.
  for (const Capability& need : needs) {
    if (need.holds && gate.action == Gate::Action::run && !need.holds()) {
      miss(need, std::string(user_prefix) + need.name, "it does not hold");
    }
  }
  return gate;
}

Gate gate(const std::vector<Capability>& needs) {
  const bool gpus = std::ranges::any_of(needs, is_about_gpus, &Capability::name);
  return gate_on(gpus ? this_machine() : this_machine_without_gpus(), needs, environment("OPVET_MUST_HAVE"));
}

bool has(std::string_view capability) {
  return !why_missing(is_about_gpus(capability) ? this_machine() : this_machine_without_gpus(), capability);
}

}  // namespace opvet
