// NumPy and glibc each keep small freed blocks for reuse, where the heap's poison does not reach them. This allocator
// (NEP 49) steps past both caches, so that a small `np.empty` is poisoned like a large one.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "bindings.hpp"

namespace opvet::python {
namespace {

/// NumPy's PyDataMem_Handler, version 1.
struct Handler {
  char name[127];
  std::uint8_t version;
  void* context;
  void* (*allocate)(void*, std::size_t);
  void* (*allocate_zeros)(void*, std::size_t, std::size_t);
  void* (*reallocate)(void*, void*, std::size_t);
  void (*release)(void*, void*, std::size_t);
};

constexpr std::size_t above_thread_cache = 1056;

/// Of PyDataMem_SetHandler in NumPy's table of functions, which its ABI fixes.
constexpr std::size_t set_handler_slot = 304;

Handler uncached = {"opvet",
                    1,
                    nullptr,
                    [](void*, std::size_t size) { return std::malloc(std::max(size, above_thread_cache)); },
                    [](void*, std::size_t count, std::size_t size) { return std::calloc(count, size); },
                    [](void*, void* block, std::size_t size) { return std::realloc(block, size); },
                    [](void*, void* block, std::size_t) { std::free(block); }};

/// Installs a handler in this context, ours for None, and returns the one before.
nb::object swap_allocator(nb::handle handler) {
  const nb::capsule api = nb::module_::import_("numpy._core._multiarray_umath").attr("_ARRAY_API");
  const auto set_handler =
      reinterpret_cast<PyObject* (*)(PyObject*)>(static_cast<void**>(api.data())[set_handler_slot]);
  const nb::object chosen = handler.is_none() ? nb::capsule(&uncached, "mem_handler") : nb::borrow(handler);
  PyObject* previous = set_handler(chosen.ptr());
  if (previous == nullptr) nb::raise_python_error();
  return nb::steal(previous);
}

}  // namespace

void bind_numpy_allocator(nb::module_& module) { module.def("swap_numpy_allocator", swap_allocator, nb::arg().none()); }

}  // namespace opvet::python
