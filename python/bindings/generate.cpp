#include "opvet/generate.hpp"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"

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

}  // namespace

void bind_generate(nb::module_& module) {
  module.def("make_tensor", generate, nb::arg("shape"), nb::arg("dtype"), nb::arg("seed"), nb::arg("low").none(),
             nb::arg("high").none(), nb::arg("torch"));
}

}  // namespace opvet::python
