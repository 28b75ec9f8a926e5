#include "opvet/generate.hpp"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "cuda.hpp"

namespace opvet::python {
namespace {

/// Keeps every 64-bit integer exact.
std::optional<long double> bound(nb::handle number) {
  if (number.is_none()) return std::nullopt;
  if (std::int64_t whole = 0; nb::try_cast(number, whole, false)) return whole;
  if (std::uint64_t whole = 0; nb::try_cast(number, whole, false)) return whole;
  return static_cast<double>(nb::float_(number));
}

nb::object generate(Shape shape, std::string_view dtype, std::uint64_t seed, nb::handle low, nb::handle high,
                    bool torch) {
  const GenerateOptions options{.seed = seed, .low = bound(low), .high = bound(high)};
  Tensor tensor;
  {
    const nb::gil_scoped_release release;
    tensor = make_tensor(std::move(shape), parse_dtype(dtype), options);
  }
  return make_array(tensor, torch ? Framework::torch : Framework::numpy);
}

void fill_on_device(nb::handle exported, std::uintptr_t stream, std::uint64_t seed, nb::handle low, nb::handle high) {
  fill_random(take_cuda_array(exported).view, stream_at(stream),
              {.seed = seed, .low = bound(low), .high = bound(high)});
}

}  // namespace

void bind_generate(nb::module_& module) {
  module.def("make_tensor", generate, nb::arg("shape"), nb::arg("dtype"), nb::arg("seed"), nb::arg("low").none(),
             nb::arg("high").none(), nb::arg("torch"));
  module.def("fill_on_device", fill_on_device, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
}

}  // namespace opvet::python
