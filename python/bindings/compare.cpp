#include "opvet/compare.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "arrays.hpp"
#include "cuda.hpp"

namespace opvet::python {
namespace {

std::optional<double> number_option(nb::handle value) {
  if (value.is_none()) return std::nullopt;
  const double number = PyFloat_AsDouble(value.ptr());
  if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

std::optional<std::int64_t> whole_option(nb::handle value) {
  if (value.is_none()) return std::nullopt;
  const Py_ssize_t number = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

bool flag_option(nb::handle value) { return static_cast<bool>(nb::bool_(value)); }

/// In the order of `_Rule` in _compare.py. A plain tuple costs the least to pass.
CompareOptions options_from(const nb::tuple& rule) {
  return {.rtol = number_option(rule[0]),
          .atol = number_option(rule[1]),
          .ulp = whole_option(rule[2]),
          .equal_nan = flag_option(rule[3]),
          .check_dtype = flag_option(rule[4]),
          .bitwise = flag_option(rule[5]),
          .steps = number_option(rule[6]),
          .scale = number_option(rule[7])};
}

/// A Python number has no width of its own, so it suits every dtype of its kind.
bool suits(nb::handle number, DType dtype) {
  return (PyFloat_CheckExact(number.ptr()) && is_float(dtype)) ||
         (PyLong_CheckExact(number.ptr()) && is_integer(dtype)) ||
         (PyComplex_CheckExact(number.ptr()) && is_complex(dtype));
}

struct Operand {
  nb::handle object;
  Array array;
};

/// Lets other Python threads run during a long comparison, and Ctrl-C end a very long one.
void add_pair(Comparison& comparison, std::string_view name, const Operand& actual, const Operand& expected,
              CompareOptions options) {
  if (suits(actual.object, expected.array.view.dtype) || suits(expected.object, actual.array.view.dtype))
    options.check_dtype = false;
  const std::int64_t size = actual.array.view.size();
  if (size > std::int64_t{1} << 28) {
    options.progress = [calls = 0](std::int64_t /*done*/, std::int64_t /*total*/) mutable {
      if (++calls % 128 != 0) return;
      const nb::gil_scoped_acquire acquire;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    };
  }
  std::optional<nb::gil_scoped_release> release;
  if (size > std::int64_t{1} << 17) release.emplace();
  comparison.add(name, actual.array.view, expected.array.view, options);
}

/// The Report for two plain arrays or scalars, and None for anything else.
nb::object compare_simple(nb::handle actual, nb::handle expected, const nb::tuple& rule, std::string_view name) {
  std::optional<Array> left = take_simple_array(actual);
  std::optional<Array> right = left ? take_simple_array(expected) : std::nullopt;
  if (!right) return nb::none();
  Comparison comparison({.name = std::string(name)});
  add_pair(comparison, name, {actual, *std::move(left)}, {expected, *std::move(right)}, options_from(rule));
  return nb::cast(std::move(comparison).finish());
}

}  // namespace

void bind_compare(nb::module_& module) {
  module.def("compare_simple", compare_simple, nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
  nb::class_<Comparison>(module, "Comparison")
      .def("__init__",
           [](Comparison* self, const nb::tuple& rule, std::string name) {
             CompareOptions options = options_from(rule);
             options.name = std::move(name);
             new (self) Comparison(std::move(options));
           })
      .def("add",
           [](Comparison& self, std::string_view name, nb::handle actual, nb::handle expected, const nb::tuple& rule) {
             add_pair(self, name, {actual, take_encoded_array(actual)}, {expected, take_encoded_array(expected)},
                      options_from(rule));
           })
      .def("add_on_device",
           [](Comparison& self, std::string_view name, nb::handle actual, nb::handle expected, std::uintptr_t stream,
              const nb::tuple& rule) {
             const CudaArray left = take_cuda_array(actual);
             const CudaArray right = take_cuda_array(expected);
             const CompareOptions options = options_from(rule);
             const nb::gil_scoped_release release;
             self.add(name, left.view, right.view, stream_at(stream), options);
           })
      .def("add_missing",
           [](Comparison& self, std::string_view name, bool from_actual) {
             self.add_missing(name, from_actual ? Comparison::Side::actual : Comparison::Side::expected);
           })
      .def("add_difference",
           [](Comparison& self, const std::string& name, const std::string& kind, const std::string& actual,
              const std::string& expected) {
             self.add({.kind = kind,
                       .subject = name,
                       .message = "the " + kind + " is " + actual + ", but " + expected + " was expected",
                       .details = {{"actual", actual}, {"expected", expected}}});
           })
      .def("finish", [](Comparison& self) { return std::move(self).finish(); });
}

}  // namespace opvet::python
