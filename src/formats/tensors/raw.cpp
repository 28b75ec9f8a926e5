#include "formats/tensors/raw.hpp"

#include <fmt/format.h>

namespace opvet {

LoadedTensor read_raw(const TensorFile& file) {
  if (file.options.dtypes.size() != 1) {
    file.refuse("is not .npy, .npz, .safetensors or .pb; to read it as raw bytes, give one --dtype, and --shape");
  }
  const DType dtype = file.options.dtypes.front();
  const std::size_t size = file.bytes.view.size();
  if (size == 0 && !file.options.shape) file.refuse("is empty");
  const auto rounded_up = static_cast<std::int64_t>((size + size_of(dtype) - 1) / size_of(dtype));
  const Shape shape = file.options.shape.value_or(Shape{rounded_up});
  file.require_size(fmt::format("raw {}", name(dtype)), shape, 8 * size_of(dtype), size);
  LoadedTensor tensor = tensor_over(file.bytes, dtype, shape);
  tensor.shapeless = !file.options.shape;
  return tensor;
}

}  // namespace opvet
