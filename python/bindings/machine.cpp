#include "opvet/machine.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "bindings.hpp"

namespace opvet::python {
namespace {

Machine with_versions(Machine machine, Machine::Texts versions) {
  machine.versions = std::move(versions);
  return machine;
}

/// Each need is a name, with its predicate or None. Returns "run", "skip" or "fail", and the reason.
std::pair<std::string_view, nb::str> run_gate(const std::vector<std::pair<std::string, nb::object>>& needs) {
  std::vector<Capability> capabilities;
  capabilities.reserve(needs.size());
  for (const auto& [name, predicate] : needs) {
    capabilities.emplace_back(name);
    if (!predicate.is_none()) capabilities.back().holds = [call = predicate] { return bool(nb::bool_(call())); };
  }
  constexpr std::array<std::string_view, 3> actions = {"run", "skip", "fail"};
  const Gate result = gate(capabilities);
  return {actions.at(static_cast<std::size_t>(result.action)), to_python(std::string_view(result.reason))};
}

}  // namespace

void bind_machine(nb::module_& module) {
  module.def("fact", &fact);
  module.def("has", &has);
  module.def("gate", &run_gate);
  module.def("machine_json", [](Machine::Texts versions) {
    return detail::machine_json(with_versions(this_machine(), std::move(versions)));
  });
  module.def("under_stress", &detail::under_stress);
  module.def("announce_run_machine", [](Machine::Texts versions) {
    const Machine machine = with_versions(detail::run_machine(), std::move(versions));
    detail::tell_stress(machine);
    return detail::machine_json(machine);
  });
}

}  // namespace opvet::python
