#include "cuda.hpp"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"

namespace opvet::python {

CudaArray take_cuda_array(nb::handle exported) {
  if (PyCapsule_CheckExact(exported.ptr())) {
    Array array = take_dlpack(exported, true);
    return {CudaView(array.view), array.owner};
  }
  TensorView view(reinterpret_cast<const void*>(nb::cast<std::uintptr_t>(exported[0])),
                  parse_dtype(nb::cast<std::string_view>(exported[1])), nb::cast<Shape>(exported[2]),
                  nb::cast<Shape>(exported[3]));
  view.encoding.negated = nb::cast<bool>(exported[4]);
  view.encoding.conjugated = nb::cast<bool>(exported[5]);
  return {CudaView(nb::cast<bool>(exported[6]) ? view.as_float4_pairs() : view), nb::borrow(exported)};
}

}  // namespace opvet::python
