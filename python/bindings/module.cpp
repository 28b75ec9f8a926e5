#include "bindings.hpp"

NB_MODULE(_core, module) {
  using namespace opvet::python;
  // Test runners keep failures, and so Reports, alive until the interpreter exits.
  nb::set_leak_warnings(false);
  bind_report(module);
  bind_compare(module);
  bind_generate(module);
  bind_check(module);
  bind_numpy_allocator(module);
  bind_speed(module);
  bind_machine(module);
}
