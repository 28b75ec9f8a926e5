#include "bindings.hpp"

namespace opvet::python {

void bind_generate(nb::module_& /*module*/) {}

}  // namespace opvet::python
