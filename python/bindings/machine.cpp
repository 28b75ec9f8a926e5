#include "bindings.hpp"

namespace opvet::python {

void bind_machine(nb::module_& /*module*/) {}

}  // namespace opvet::python
