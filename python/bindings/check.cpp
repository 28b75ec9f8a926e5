#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "check/plan/replay.hpp"
#include "check/rig/signals.hpp"
#include "opvet/detail/job.hpp"
#include "tensor/addressing.hpp"
#include "tensor/convert.hpp"

namespace opvet::python {
namespace {

/// Carries KeyboardInterrupt, or pytest's own signals, past code that takes a std::exception for the callable's error.
struct Interruption {
  std::exception_ptr error;
};

/// Runs Python code on any thread. What it raises comes out as "TypeError: ...".
auto calling_python(auto code) {
  const nb::gil_scoped_acquire gil;
  try {
    return code();
  } catch (nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw Interruption{std::current_exception()};  // NOLINT
    throw std::runtime_error(
        nb::cast<std::string>(nb::module_::import_("opvet._callables").attr("describe_error")(error.value())));
  }
}

nb::object number_of(const TensorView& scalar) {
  if (scalar.dtype == DType::boolean) return nb::bool_(In<bool>(scalar)());
  if (scalar.dtype == DType::int64) return nb::int_(In<std::int64_t>(scalar)());
  return nb::float_(In<double>(scalar)());
}

nb::capsule keeping(const std::shared_ptr<void>& owner) {
  using Owner = std::shared_ptr<void>;
  return nb::capsule(new Owner(owner), [](void* held) noexcept { delete static_cast<Owner*>(held); });
}

nb::list arrays_of(const std::vector<detail::Operand>& operands, Framework framework) {
  nb::list arrays;
  for (const detail::Operand& operand : operands) {
    if (operand.scalar) {
      arrays.append(number_of(operand.view));
      continue;
    }
    arrays.append(make_array(operand.view, keeping(operand.owner), framework));
  }
  return arrays;
}

/// Each tensor as an `Operand` of _cuda.py.
nb::list device_operands(const std::vector<detail::Operand>& operands) {
  const nb::object describe = nb::module_::import_("opvet._cuda").attr("Operand");
  nb::list described;
  for (const detail::Operand& operand : operands) {
    const TensorView& view = operand.view;
    described.append(operand.scalar
                         ? number_of(view)
                         : describe(reinterpret_cast<std::uintptr_t>(view.data), extent_of(view).bytes,
                                    name(view.dtype), view.shape, element_strides(view), keeping(operand.owner)));
  }
  return described;
}

std::vector<Tensor> copies_of(const nb::object& arrays) {
  std::vector<Tensor> copies;
  for (const nb::handle array : arrays) copies.push_back(copy_of(take_array(array).view));
  return copies;
}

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
    if (const nb::handle nudge = spec_["nudge_weights"]; !nudge.is_none()) {
      job.nudge_weights = [nudge](double step, std::uint64_t draw) { calling_python([&] { nudge(step, draw); }); };
    }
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

  /// Calls `callable(inputs, buffers, choices, cotangents)`, which returns a list of arrays.
  [[nodiscard]] detail::Function function(nb::handle callable, const std::string& device) {
    if (device == "cuda") return device_function(callable);
    return {.call = [callable, framework = framework_](const detail::Call& call) {
      return calling_python([&] {
        nb::list buffers = arrays_of(call.outputs, framework);
        buffers.extend(arrays_of(call.scratch, framework));
        return copies_of(callable(arrays_of(call.inputs, framework), buffers, call.sizes.choices, call.cotangents));
      });
    }};
  }

  [[nodiscard]] detail::Function device_function(nb::handle callable) {
    if (framework_ != Framework::torch) throw nb::value_error(R"(device="cuda" needs framework="torch")");
    const nb::handle on_device = adapters_.emplace_back(nb::module_::import_("opvet._cuda").attr("OnDevice")(callable));
    const auto call_on_device = [on_device](const detail::Call& call) {
      return calling_python([&] {
        nb::list buffers = device_operands(call.outputs);
        buffers.extend(device_operands(call.scratch));
        return copies_of(on_device(device_operands(call.inputs), buffers, call.sizes.choices, call.cotangents,
                                   reinterpret_cast<std::uintptr_t>(call.stream->handle),
                                   static_cast<int>(call.heap_poison)));
      });
    };
    return {.call = call_on_device, .takes_stream = true};
  }

  /// Calls `callable(shape, seed, sizes, choices, inputs)`, which returns an array.
  [[nodiscard]] Maker maker(nb::handle callable) const {
    if (callable.is_none()) return {};
    return [callable, framework = framework_](const Request& request) {
      return calling_python([&] {
        nb::dict inputs;
        for (const auto& [name, tensor] : request.inputs) inputs[name.c_str()] = make_array(tensor, framework);
        const nb::object made = callable(request.shape, request.seed, to_python(Value(request.sizes.values)),
                                         request.sizes.choices, inputs);
        return copy_of(take_array(made).view);
      });
    };
  }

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
