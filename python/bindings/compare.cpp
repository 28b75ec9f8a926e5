#include "bindings.hpp"

namespace opvet::python {

void bind_compare(nb::module_& /*module*/) {}

}  // namespace opvet::python
