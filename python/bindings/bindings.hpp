#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

#include "opvet/value.hpp"

namespace opvet::python {

namespace nb = nanobind;

/// Invalid UTF-8 is replaced, so that no name can keep a Report from being read.
nb::str to_python(std::string_view text);
nb::object to_python(const Value& value);

void bind_report(nb::module_& module);
void bind_compare(nb::module_& module);
void bind_generate(nb::module_& module);
void bind_check(nb::module_& module);
void bind_numpy_allocator(nb::module_& module);
void bind_speed(nb::module_& module);
void bind_machine(nb::module_& module);

}  // namespace opvet::python
