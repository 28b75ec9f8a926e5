#include "cuda/backend.hpp"
#include "cuda/draw.hpp"
#include "opvet/cuda.hpp"
#include "tensor/ranges.hpp"
#include "tensor/standard_arithmetic.hpp"

namespace opvet {

void fill_random(const CudaView& tensor, CudaStream stream, const GenerateOptions& options) {
  const TensorView& view = tensor.memory;
  if (!view.is_contiguous() || !view.encoding.is_plain()) {
    throw std::invalid_argument("fill_random needs a contiguous, plainly encoded tensor");
  }
  const StandardArithmetic arithmetic;
  gpu::Draw draw{static_cast<std::uint8_t*>(const_cast<void*>(view.data)), gpu::codec_of(view.dtype)};
  draw.count = view.size() * draw.codec.parts;
  draw.seed = options.seed;
  if (is_float(draw.codec.real)) {
    draw.interval = float_interval(options, draw.codec.real);
  } else {
    draw.integers = integer_range(options, view.dtype);
  }
  if (draw.count == 0) return;
  const gpu::DeviceScope scope(gpu::device_holding(view.data));
  // The host mends a lone float without a fraction, and booleans that are all the same. Past this size, none are.
  constexpr std::int64_t mended = 256;
  if (view.size() > mended) return gpu::backend().launch(draw, stream);
  const Tensor values = make_tensor(view.shape, view.dtype, options);
  gpu::backend().copy_now(draw.data, values.data(), view.size() * size_of(view.dtype), stream);
}

}  // namespace opvet
