#include "cuda/elements.hpp"

#include "tensor/convert.hpp"

namespace opvet::gpu {

Codec codec_of(DType dtype, Encoding encoding) {
  const DType real = real_dtype(dtype);
  const auto width = static_cast<int>(size_of(real));
  Codec codec{real, width, is_complex(dtype) ? 2 : 1, {}, std::uint64_t{1} << (8 * width - 1), encoding};
  visit(real, [&]<class T>(std::type_identity<T>) {
    if constexpr (requires { T::format(); }) {
      codec.format = T::format();
      codec.sign_bit = codec.format.sign_bit();
    }
  });
  return codec;
}

}  // namespace opvet::gpu
