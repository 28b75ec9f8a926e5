// A libFuzzer target for every tensor reader. The first byte picks the file's extension, and the rest is the file.
// Any input must be refused with an InputError, or give tensors whose every element can be read.
#include <array>
#include <cstdint>
#include <cstdlib>

#include "formats/tensors/tensor_file.hpp"
#include "support/input_error.hpp"

namespace {

void require_in_bounds(const opvet::LoadedTensor& tensor) {
  const opvet::TensorView& view = tensor.view;
  if (view.size() == 0) return;
  auto extent = static_cast<std::int64_t>(size_of(view.dtype));
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    extent += (view.shape[axis] - 1) * view.byte_strides[axis];
  }
  if (view.encoding.packed) extent = (extent + 1) / 2;
  if (view.data != tensor.memory.view.data() || extent != std::ssize(tensor.memory.view)) std::abort();
  [[maybe_unused]] volatile char sink = 0;
  for (const char byte : tensor.memory.view) sink = byte;
}

template <class Step>
void allow_refusal(Step step) {
  try {
    step();
  } catch (const opvet::InputError& error) {
    if (error.cause.empty()) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static constexpr std::array names = {"x.npy", "x.npz", "x.safetensors", "x.pb", "x.bin"};
  if (size == 0) return 0;
  const opvet::TensorFile file{names[static_cast<unsigned char>(data[0]) % names.size()],
                               {{data + 1, size - 1}},
                               {.dtypes = {opvet::DType::bfloat16}}};
  allow_refusal([&] {
    for (const opvet::StoredTensor& tensor : read_tensor_file(file)) {
      allow_refusal([&] { require_in_bounds(tensor.load()); });
    }
  });
  return 0;
}
