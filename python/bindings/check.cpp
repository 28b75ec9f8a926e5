#include "bindings.hpp"

namespace opvet::python {

void bind_check(nb::module_& /*module*/) {}

}  // namespace opvet::python
