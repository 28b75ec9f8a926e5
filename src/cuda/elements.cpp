#include "cuda/elements.hpp"

#include "tensor/convert.hpp"
#include "tensor/float_format.hpp"

namespace opvet::gpu {

Codec codec_of(DType dtype, Encoding encoding) {
  const DType real = real_dtype(dtype);
  return {real,    static_cast<int>(size_of(real)), is_complex(dtype) ? 2 : 1, minifloat_of(real), sign_bit_of(real),
          encoding};
}

}  // namespace opvet::gpu
