#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "callbacks.hpp"
#include "check/plan/replay.hpp"
#include "check/rig/signals.hpp"

namespace opvet::python {
namespace {

Value value_of(nb::handle object) {
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::int_>(object)) return nb::cast<std::int64_t>(object);
  if (nb::isinstance<nb::float_>(object)) return nb::cast<double>(object);
  return nb::cast<std::string>(object);
}

/// Reads the plain dictionaries that `opvet.check` prepares. It borrows the callables in them.
class JobReader {
 public:
  explicit JobReader(const nb::dict& spec)
      : spec_(spec),
        framework_(nb::cast<std::string>(spec["framework"]) == "torch" ? Framework::torch : Framework::numpy) {}

  detail::Job job() {
    detail::Job job{.options = options()};
    const std::string& reference_device = job.options.reference_device;
    job.reference = function(spec_["reference"], reference_device);
    if (!spec_["float32_reference"].is_none()) {
      job.float32_reference = function(spec_["float32_reference"], reference_device);
    }
    if (const nb::handle nudge = spec_["nudge_weights"]; !nudge.is_none()) job.nudge_weights = nudger_of(nudge);
    read(spec_, "signature", job.signature);
    read(spec_, "grad", job.gradients);
    for (const nb::handle stage : spec_["stages"]) {
      detail::Function kernel = function(stage["kernel"], job.options.device);
      read(spec_, "out", kernel.fills_outputs);
      if (!stage["prepare"].is_none()) kernel.prepare = function(stage["prepare"], job.options.device).call;
      job.stages.push_back({nb::cast<std::string>(stage["name"]), {kernel}});
    }
    return job;
  }

 private:
  template <class T>
  static void read(nb::handle source, const char* key, T& target) {
    if (!nb::try_cast(source[key], target)) {
      throw nb::type_error(nb::str("{} cannot be {!r}").format(key, source[key]).c_str());
    }
  }

  [[nodiscard]] detail::Function function(nb::handle callable, const std::string& device) {
    if (device != "cuda") return host_function(callable, framework_);
    if (framework_ != Framework::torch) throw nb::value_error(R"(device="cuda" needs framework="torch")");
    return device_function(adapters_.emplace_back(nb::module_::import_("opvet._on_device").attr("OnDevice")(callable)));
  }

  [[nodiscard]] Maker maker(nb::handle callable) const { return maker_of(callable, framework_); }

  [[nodiscard]] Argument argument(nb::handle source) const {
    Argument argument{
        .custom = maker(source["custom"]), .derived = maker(source["derived"]), .unused = maker(source["unused"])};
    if (!source["dtype"].is_none()) argument.dtype = parse_dtype(nb::cast<std::string>(source["dtype"]));
    read(source, "low", argument.low);
    read(source, "high", argument.high);
    read(source, "nonzero", argument.nonzero);
    read(source, "one_of", argument.one_of);
    read(source, "index", argument.index);
    return argument;
  }

  [[nodiscard]] Within rule(nb::handle source) const {
    Within rule{.unused = maker(source["unused"])};
    read(source, "rtol", rule.rtol);
    read(source, "atol", rule.atol);
    read(source, "ulp", rule.ulp);
    read(source, "steps", rule.steps);
    read(source, "scale", rule.scale);
    read(source, "any_order", rule.any_order);
    return rule;
  }

  /// Calls `visit(name, value)` for each entry of one of the dictionaries.
  void for_each(nb::handle dictionary, const std::function<void(const std::string&, nb::handle)>& visit) const {
    for (const auto [key, value] : nb::cast<nb::dict>(dictionary)) visit(nb::cast<std::string>(key), value);
  }

  [[nodiscard]] Axes axes(const char* key) const {
    Axes axes;
    for_each(spec_[key], [&](const std::string& name, nb::handle values) {
      axes.emplace_back(name, std::vector<Value>());
      for (const nb::handle value : values) axes.back().second.push_back(value_of(value));
    });
    return axes;
  }

  void read_plain_options(CheckOptions& options) const {
    read(spec_, "dtypes", options.dtypes);
    read(spec_, "assume", options.assume);
    read(spec_, "device", options.device);
    read(spec_, "reference_device", options.reference_device);
    read(spec_, "rtol", options.rtol);
    read(spec_, "atol", options.atol);
    read(spec_, "seed", options.seed);
    read(spec_, "scratch", options.scratch);
    read(spec_, "alias", options.alias);
    read(spec_, "concurrent", options.concurrent);
    read(spec_, "huge_strides", options.huge_strides);
    read(spec_, "exhaustive", options.exhaustive);
    read(spec_, "widen_integers", options.widen_integers);
    read(spec_, "max_shapes", options.max_shapes);
    read(spec_, "memory_mib", options.memory_mib);
    read(spec_, "timeout", options.timeout);
    read(spec_, "save", options.save);
    read(spec_, "name", options.name);
  }

  CheckOptions options() {
    CheckOptions options{.params = axes("params"), .variants = axes("variants")};
    read_plain_options(options);
    for_each(spec_["sizes"], [&](const std::string& name, nb::handle choice) {
      read(choice, "low", options.sizes[name].low);
      read(choice, "high", options.sizes[name].high);
      read(choice, "exact", options.sizes[name].exact);
    });
    for_each(spec_["args"], [&](const std::string& name, nb::handle value) { options.args[name] = argument(value); });
    for_each(spec_["outputs"], [&](const std::string& name, nb::handle value) { options.outputs[name] = rule(value); });
    for (const nb::handle entry : spec_["cases"]) {
      auto& values = options.cases.emplace_back();
      for_each(entry, [&](const std::string& name, nb::handle value) { values[name] = value_of(value); });
    }
    for (const nb::handle example : spec_["examples"])
      options.examples.push_back(examples_.emplace_back(take_array(example)).view);
    if (const nb::handle where = spec_["where"]; !where.is_none()) {
      options.where = [where](const Sizes& sizes) {
        const nb::gil_scoped_acquire gil;
        return nb::cast<bool>(where(to_python(Value(sizes.values)), sizes.choices));
      };
    }
    return options;
  }

  nb::dict spec_;
  Framework framework_;
  std::vector<Array> examples_;
  std::vector<nb::object> adapters_;
};

Report check(const nb::dict& spec) {
  JobReader reader(spec);
  const detail::Job job = reader.job();
  try {
    const nb::gil_scoped_release others_may_run;
    return detail::vet(job);
  } catch (const Interruption& interruption) {
    std::rethrow_exception(interruption.error);
  }
}

}  // namespace

void bind_check(nb::module_& module) {
  module.def("check", check);
  module.def("set_replay_command", vetting::set_replay_command);
  module.def("set_alarm_descriptor", vetting::set_alarm_descriptor);
}

}  // namespace opvet::python
