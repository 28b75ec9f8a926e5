#pragma once

#include <optional>

#include "bindings.hpp"
#include "opvet/tensor.hpp"

namespace opvet::python {

enum class Framework { numpy, torch };

/// A Python array or scalar in host memory. Destroy it while holding the GIL.
struct Array {
  TensorView view;
  nb::object owner;  ///< Keeps the memory alive.
};

/// Any supported array or scalar, plainly encoded. It is copied only if it must be: from a device, from a sparse or
/// quantized form, or to undo an encoding. Raises TypeError for anything else.
Array take_array(nb::handle object);

/// Like take_array, but leaves an encoding in place for the reader to undo.
Array take_encoded_array(nb::handle object);

/// The common cases of take_encoded_array, which run no Python code: Python scalars, NumPy arrays, and dense PyTorch
/// tensors on the CPU.
std::optional<Array> take_simple_array(nb::handle object);

/// Consumes a DLPack capsule. With `on_cuda`, the view holds a device address.
Array take_dlpack(nb::handle object, bool on_cuda = false);

/// A writable array over the view's memory, which keeps `owner` alive. PyTorch takes no negative strides.
nb::object make_array(const TensorView& view, nb::handle owner, Framework framework);

/// A writable array that shares the tensor's memory.
nb::object make_array(const Tensor& tensor, Framework framework);

}  // namespace opvet::python
