#include "bindings.hpp"

NB_MODULE(_core, module) {
  using namespace opvet::python;
  bind_report(module);
  bind_compare(module);
  bind_generate(module);
  bind_check(module);
  bind_speed(module);
  bind_machine(module);
}
