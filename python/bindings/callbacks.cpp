#include "callbacks.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "tensor/addressing.hpp"
#include "tensor/convert.hpp"

namespace opvet::python {
namespace {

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

/// Each tensor as an `Operand` of _on_device.py.
nb::list device_operands(const std::vector<detail::Operand>& operands) {
  const nb::object describe = nb::module_::import_("opvet._on_device").attr("Operand");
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

}  // namespace

detail::Function host_function(nb::handle callable, Framework framework) {
  return {.call = [callable, framework](const detail::Call& call) {
    return calling_python([&] {
      nb::list buffers = arrays_of(call.outputs, framework);
      buffers.extend(arrays_of(call.scratch, framework));
      return copies_of(callable(arrays_of(call.inputs, framework), buffers, call.sizes.choices, call.cotangents));
    });
  }};
}

detail::Function device_function(nb::handle on_device) {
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

Maker maker_of(nb::handle callable, Framework framework) {
  if (callable.is_none()) return {};
  return [callable, framework](const Request& request) {
    return calling_python([&] {
      nb::dict inputs;
      for (const auto& [name, tensor] : request.inputs) inputs[name.c_str()] = make_array(tensor, framework);
      const nb::object made =
          callable(request.shape, request.seed, to_python(Value(request.sizes.values)), request.sizes.choices, inputs);
      return copy_of(take_array(made).view);
    });
  };
}

std::function<void(double, std::uint64_t)> nudger_of(nb::handle callable) {
  return [callable](double step, std::uint64_t draw) { calling_python([&] { callable(step, draw); }); };
}

}  // namespace opvet::python
