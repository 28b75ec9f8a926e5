#include "opvet/speed.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "bindings.hpp"
#include "cuda.hpp"
#include "tensor/convert.hpp"

namespace opvet::python {
namespace {

namespace fs = std::filesystem;
using Margins = std::vector<std::pair<std::string, double>>;

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

std::vector<Margin> to_margins(const Margins& pairs) {
  std::vector<Margin> margins;
  for (const auto& [pattern, fraction] : pairs) margins.push_back({pattern, fraction});
  return margins;
}

/// `results` makes one checked call, and returns a dict of the tensors that it produced.
detail::Timed timed(nb::handle function, const nb::tuple& args, nb::handle results) {
  const auto repeat = [function, args](std::int64_t calls) {
    check_signals();
    for (std::int64_t i = 0; i < calls; ++i) {
      if (!nb::steal(PyObject_Call(function.ptr(), args.ptr(), nullptr)).is_valid()) throw nb::python_error();
    }
  };
  return {repeat, [results] {
            std::vector<detail::NamedTensor> tensors;
            const auto produced = nb::cast<nb::dict>(results());
            for (const auto [name, array] : produced) {
              tensors.push_back({nb::cast<std::string>(name), copy_of(take_array(array).view)});
            }
            return tensors;
          }};
}

Report compare_functions(nb::handle old_code, nb::handle new_code, const nb::tuple& args, nb::handle old_results,
                         nb::handle new_results, const std::optional<nb::callable>& sync, double margin, double budget,
                         bool check_results, std::optional<double> rtol, std::optional<double> atol, std::string name,
                         std::optional<std::uintptr_t> stream) {
  SpeedOptions options{.margin = margin,
                       .budget = budget,
                       .check_results = check_results,
                       .rtol = rtol,
                       .atol = atol,
                       .name = std::move(name)};
  if (stream) options.stream = stream_at(*stream);
  if (sync) options.sync = [&] { (*sync)(); };
  return detail::compare_timed(timed(old_code, args, old_results), timed(new_code, args, new_results), options);
}

Report compare_lines(const std::string& old_command, const std::string& new_command, double margin,
                     const Margins& margins, double budget, const std::string& metric, bool higher_is_better,
                     const std::vector<std::string>& skip, bool whole) {
  const auto on_round = [] {
    const nb::gil_scoped_acquire lock;
    check_signals();
  };
  return compare_commands(old_command, new_command,
                          {margin, to_margins(margins), budget, metric, higher_is_better, skip, whole, on_round});
}

Report gate(const std::vector<fs::path>& results, const fs::path& baseline, bool update, std::optional<double> margin,
            const Margins& margins, const std::string& machine, const std::string& metric, bool higher_is_better) {
  return gate_speed(results, baseline, {update, margin, to_margins(margins), machine, metric, higher_is_better});
}

Report record(const std::vector<fs::path>& results, const fs::path& baseline, bool reset,
              const std::vector<std::string>& accept, const std::string& machine, const std::string& metric,
              bool higher_is_better) {
  return record_speed(results, baseline, {reset, accept, machine, metric, higher_is_better});
}

}  // namespace

void bind_speed(nb::module_& module) {
  using Unlocked = nb::call_guard<nb::gil_scoped_release>;
  module.def("compare_speed", compare_functions);
  module.def("compare_commands", compare_lines, Unlocked());
  module.def("gate_speed", gate, Unlocked());
  module.def("record_speed", record, Unlocked());
}

}  // namespace opvet::python
