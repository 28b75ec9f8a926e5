#include "bindings.hpp"

namespace opvet::python {

void bind_speed(nb::module_& /*module*/) {}

}  // namespace opvet::python
