#include "arrays.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <bit>
#include <complex>
#include <stdexcept>
#include <unordered_map>

#include "opvet/cuda.hpp"
#include "tensor/addressing.hpp"
#include "tensor/convert.hpp"

namespace opvet::python {
namespace {

/// An attribute name that is made once and never freed.
nb::handle interned(const char* text) { return PyUnicode_InternFromString(text); }

nb::object helper(const char* function) { return nb::module_::import_("opvet._arrays").attr(function); }

/// The dtype for one of a framework's dtype objects. They are asked about once, and then kept alive.
std::optional<DType> dtype_of_object(nb::handle object) {
  static std::unordered_map<PyObject*, std::optional<DType>> known;
  if (const auto found = known.find(object.ptr()); found != known.end()) return found->second;
  std::optional<DType> dtype;
  try {
    dtype = parse_dtype(nb::cast<std::string>(helper("dtype_name")(object)));
  } catch (const std::invalid_argument&) {
    dtype = std::nullopt;
  }
  return known[object.inc_ref().ptr()] = dtype;
}

nb::object keep(Tensor tensor) {
  return nb::capsule(new Tensor(std::move(tensor)), [](void* kept) noexcept { delete static_cast<Tensor*>(kept); });
}

template <class T>
Array scalar(T value) {
  nb::bytes bytes(&value, sizeof(T));
  return {TensorView(bytes.data(), dtype_of<T>, {}), bytes};
}

std::optional<Array> take_scalar(PyObject* object) {
  if (PyBool_Check(object)) return scalar(object == Py_True);
  if (PyFloat_Check(object)) return scalar(PyFloat_AsDouble(object));
  if (PyComplex_Check(object))
    return scalar(std::complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)));
  if (!PyLong_Check(object)) return std::nullopt;
  if (std::int64_t value = 0; nb::try_cast(nb::handle(object), value)) return scalar(value);
  if (std::uint64_t value = 0; nb::try_cast(nb::handle(object), value)) return scalar(value);
  throw nb::value_error("an integer must fit 64 bits");
}

// The leading fields of NumPy's objects, which its ABI fixes. They are read directly because arrays of ml_dtypes export
// neither a buffer nor DLPack.
struct NumpyDType {
  PyObject head;
  PyObject* scalar_type;
  char kind;
  char code;
  char byte_order;
};

struct NumpyArray {
  PyObject head;
  char* data;
  int rank;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  PyObject* base;
  NumpyDType* dtype;
};

std::optional<Array> take_numpy(nb::handle object) {
  const auto& fields = *reinterpret_cast<const NumpyArray*>(object.ptr());
  const std::optional<DType> dtype = dtype_of_object(fields.dtype->scalar_type);
  if (!dtype) return std::nullopt;
  Array array{TensorView(fields.data, *dtype, Shape(fields.shape, fields.shape + fields.rank)), nb::borrow(object)};
  std::copy_n(fields.strides, fields.rank, array.view.byte_strides.begin());
  array.view.encoding.byte_swapped =
      fields.dtype->byte_order == (std::endian::native == std::endian::little ? '>' : '<');
  return array;
}

Shape integers(nb::handle tuple) {
  Shape values(nb::len(tuple));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = nb::cast<std::int64_t>(nb::borrow<nb::tuple>(tuple)[i]);
  return values;
}

std::optional<Array> take_torch(nb::handle tensor) {
  static const nb::handle dtype_name = interned("dtype"), is_cpu = interned("is_cpu"), data_ptr = interned("data_ptr"),
                          shape = interned("shape"), stride = interned("stride"), is_neg = interned("is_neg"),
                          is_conj = interned("is_conj");
  const auto holds = [](const nb::object& answer) { return answer.is(Py_True); };
  const std::optional<DType> dtype = dtype_of_object(nb::getattr(tensor, dtype_name));
  if (!dtype || !holds(tensor.attr(is_cpu))) return std::nullopt;
  try {
    const auto* data = reinterpret_cast<const void*>(nb::cast<std::uintptr_t>(tensor.attr(data_ptr)()));
    TensorView view(data, *dtype, integers(nb::getattr(tensor, shape)), integers(tensor.attr(stride)()));
    view.encoding.negated = holds(tensor.attr(is_neg)());
    view.encoding.conjugated = is_complex(*dtype) && holds(tensor.attr(is_conj)());
    if (data == nullptr && view.size() > 0) return std::nullopt;
    if (view.encoding.negated && real_dtype(*dtype) < DType::float16) return std::nullopt;
    return Array{std::move(view), nb::borrow(tensor)};
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_RuntimeError)) throw;
    return std::nullopt;  // It has no storage or no strides, as a sparse tensor.
  }
}

enum class Kind { numpy, torch, other };

Kind kind_of(nb::handle type) {
  static std::unordered_map<PyObject*, Kind> known;
  if (const auto found = known.find(type.ptr()); found != known.end()) return found->second;
  const auto kind = nb::cast<std::string>(helper("plain_framework")(type));
  return known[type.inc_ref().ptr()] = kind == "numpy" ? Kind::numpy : kind == "torch" ? Kind::torch : Kind::other;
}

/// How nanobind is to export a dtype. Those that not every framework imports travel as unsigned integers.
nb::dlpack::dtype exported_dtype(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = Code::UInt;
  if (dtype == DType::boolean) code = Code::Bool;
  if (is_signed_integer(dtype)) code = Code::Int;
  if (dtype == DType::float16 || dtype == DType::float32 || dtype == DType::float64) code = Code::Float;
  if (is_complex(dtype)) code = Code::Complex;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

template <class Target>
nb::object export_array(const TensorView& view, nb::handle owner, const char* framework) {
  alignas(64) static std::byte nothing;
  const std::vector<std::size_t> shape(view.shape.begin(), view.shape.end());
  const Shape strides = element_strides(view);
  const nb::dlpack::dtype dtype = exported_dtype(view.dtype);
  nb::object array = nb::ndarray<Target>(view.data == nullptr ? &nothing : const_cast<void*>(view.data), shape.size(),
                                         shape.data(), owner, strides.data(), dtype)
                         .cast(nb::rv_policy::reference);
  if (!is_float(view.dtype) || dtype.code == static_cast<std::uint8_t>(nb::dlpack::dtype_code::Float)) return array;
  static std::unordered_map<DType, nb::handle> dtypes;
  if (!dtypes.contains(view.dtype)) {
    const nb::handle object = helper("framework_dtype")(to_python(name(view.dtype)), framework).release();
    dtypes[view.dtype] = object;
  }
  return array.attr("view")(dtypes[view.dtype]);
}

}  // namespace

Array take_dlpack(nb::handle object, bool on_cuda) {
  const auto array = nb::cast<nb::ndarray<nb::ro>>(object, false);
  const nb::dlpack::dltensor tensor{.data = const_cast<void*>(array.data()),
                                    .device = {array.device_type(), array.device_id()},
                                    .ndim = static_cast<std::int32_t>(array.ndim()),
                                    .dtype = array.dtype(),
                                    .shape = const_cast<std::int64_t*>(array.shape_ptr()),
                                    .strides = const_cast<std::int64_t*>(array.stride_ptr())};
  using Kept = nb::ndarray<nb::ro>;
  try {
    return {on_cuda ? CudaView(tensor).memory : TensorView(tensor),
            nb::capsule(new Kept(array), [](void* kept) noexcept { delete static_cast<Kept*>(kept); })};
  } catch (const std::invalid_argument& error) {
    throw nb::type_error(error.what());
  }
}

std::optional<Array> take_simple_array(nb::handle object) {
  const Kind kind = kind_of(object.type());
  if (kind == Kind::numpy) return take_numpy(object);
  return kind == Kind::torch ? take_torch(object) : take_scalar(object.ptr());
}

Array take_encoded_array(nb::handle object) {
  if (std::optional<Array> array = take_simple_array(object)) return *std::move(array);
  const nb::object host = helper("to_host")(object);
  const nb::object simpler = host[0];
  std::optional<Array> array = PyCapsule_CheckExact(simpler.ptr()) ? take_dlpack(simpler) : take_simple_array(simpler);
  if (!array)
    throw nb::type_error(nb::str("arrays of dtype {} are not supported").format(simpler.attr("dtype")).c_str());
  if (nb::cast<bool>(host[1])) array->view = array->view.as_float4_pairs();
  return *std::move(array);
}

Array take_array(nb::handle object) {
  Array array = take_encoded_array(object);
  if (array.view.encoding.is_plain()) return array;
  const Tensor copy = copy_of(array.view);
  return {copy, keep(copy)};
}

nb::object make_array(const TensorView& view, nb::handle owner, Framework framework) {
  if (framework == Framework::numpy) return export_array<nb::numpy>(view, owner, "numpy");
  if (std::ranges::any_of(view.byte_strides, [](std::int64_t stride) { return stride < 0; })) {
    throw std::invalid_argument("a PyTorch tensor cannot have negative strides");
  }
  return export_array<nb::pytorch>(view, owner, "torch");
}

nb::object make_array(const Tensor& tensor, Framework framework) { return make_array(tensor, keep(tensor), framework); }

}  // namespace opvet::python
