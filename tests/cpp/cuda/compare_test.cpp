#include <dlpack/dlpack.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "host_backend.hpp"
#include "opvet/cuda.hpp"
#include "tensor/convert.hpp"

namespace opvet {
namespace {

using std::int64_t;

constexpr int dtype_count = static_cast<int>(DType::complex128) + 1;

const std::vector<CompareOptions> rules = {{},
                                           {.equal_nan = true},
                                           {.rtol = 0, .atol = 0},
                                           {.rtol = 0, .atol = 1},
                                           {.rtol = 0.5, .atol = 0},
                                           {.rtol = 0.01, .atol = 0.25},
                                           {.rtol = 1e300, .atol = 1e300},
                                           {.atol = HUGE_VAL},
                                           {.ulp = 1},
                                           {.ulp = 300, .equal_nan = true},
                                           {.steps = 1, .scale = 0.125}};

class OnDevice : public testing::Test {
 protected:
  static std::size_t bytes_in(const Tensor& tensor) { return tensor.size() * size_of(tensor.dtype()); }

  /// `view` looks at `storage`. The result looks in the same way at a copy on the device.
  CudaView upload(const Tensor& storage, TensorView view) {
    std::byte* start = held.emplace_back(cuda.allocate(bytes_in(storage))).get();
    cuda.copy_now(start, storage.data(), bytes_in(storage));
    view.data = start + (static_cast<const std::byte*>(view.data) - static_cast<const std::byte*>(storage.data()));
    return CudaView(view);
  }

  CudaView upload(const Tensor& tensor) { return upload(tensor, tensor); }

  /// The Reports must agree, and a pass must have been settled without a copy of the tensors.
  void expect_as_on_host(const Tensor& left, const TensorView& actual, const Tensor& right, const TensorView& expected,
                         CompareOptions options) {
    options.check_dtype = false;
    const Report on_host = compare(actual, expected, options);
    const CudaView on_left = upload(left, actual);
    const CudaView on_right = upload(right, expected);
    cuda.tensors_to_host = 0;
    cuda.watched = {held.end()[-2].get(), held.back().get()};
    EXPECT_EQ(to_json(compare(on_left, on_right, cuda.side_stream(), options)), to_json(on_host));
    EXPECT_EQ(cuda.tensors_to_host == 0, on_host.passed())
        << name(actual.dtype) << " with " << name(expected.dtype) << ": " << on_host;
    ++(on_host.passed() ? passes : failures);
    held.clear();
  }

  void expect_as_on_host(const Tensor& actual, const Tensor& expected, const CompareOptions& options) {
    expect_as_on_host(actual, actual, expected, expected, options);
  }

  static Tensor filled(int64_t count, DType dtype, double value) {
    Tensor tensor({count}, dtype);
    from_double(std::vector(count * (is_complex(dtype) ? 2 : 1), value), dtype, tensor.data());
    return tensor;
  }

  gpu::HostBackend cuda;
  std::vector<gpu::Memory> held;
  std::mt19937_64 random{1};
  int passes = 0;
  int failures = 0;
};

TEST_F(OnDevice, EveryDtypeAndRuleGivesTheHostsReport) {
  for (int number = 0; number < dtype_count; ++number) {
    const auto dtype = static_cast<DType>(number);
    const std::size_t width = size_of(dtype);
    const int mask = dtype == DType::boolean ? 1 : dtype == DType::float4_e2m1fn ? 15 : 255;
    for (int round = 0; round < 300; ++round) {
      // One pair of random patterns, a few bits apart, among ordinary values: in a Pack, or in the tail.
      const Tensor expected = make_tensor({35}, dtype, {.seed = 1U + round});
      const std::size_t at = random() % 35 * width;
      for (std::size_t i = 0; i < width; ++i) static_cast<std::uint8_t*>(expected.data())[at + i] = random() & mask;
      const Tensor actual = copy_of(expected);
      static_cast<std::uint8_t*>(actual.data())[at + (round % 2 == 0 ? 0 : random() % width)] ^=
          1 << random() % 8 & mask;
      const CompareOptions bitwise{.equal_nan = round % 4 == 0, .bitwise = true};
      expect_as_on_host(actual, expected, round % 13 == 0 ? bitwise : rules[random() % rules.size()]);
    }
  }
  EXPECT_GT(std::min(passes, failures), 1500);
}

TEST_F(OnDevice, MixedDtypesAndSpecialValuesGiveTheHostsReport) {
  const std::vector<double> values = {0,   -0.0,  1,    1.5,    2,    3,       -2,       1e-6,      1e-40, 1e-310,
                                      448, 65520, 1e38, 0x1p53, 1e19, 1.7e308, HUGE_VAL, -HUGE_VAL, NAN};
  for (int round = 0; round < 6000; ++round) {
    const auto dtype = [&] { return static_cast<DType>(random() % dtype_count); };
    const DType first = dtype();
    const double value = values[random() % values.size()];
    const std::array others = {
        value, value, value * 1.5, value * (1 + 1e-6), value + 1, values[random() % values.size()]};
    expect_as_on_host(filled(17, first, others[random() % others.size()]),
                      filled(17, round % 2 == 0 ? first : dtype(), value), rules[random() % rules.size()]);
  }
  EXPECT_GT(std::min(passes, failures), 1500);
}

TEST_F(OnDevice, EveryLayoutReachesEveryElement) {
  for (int round = 0; round < 1500; ++round) {
    const DType dtype = std::array{DType::float32, DType::complex64, DType::int8, DType::float16}[round % 4];
    Shape shape(random() % 5);
    for (int64_t& size : shape) size = 1 + random() % 4;
    const Tensor values = make_tensor(shape, dtype, {.seed = 1U + round});
    const auto laid_out = [&](const Tensor& storage, const Tensor& source) {
      std::vector<std::size_t> axes(shape.size());
      std::iota(axes.begin(), axes.end(), 0);
      std::ranges::shuffle(axes, random);
      TensorView view(static_cast<std::byte*>(storage.data()) + 32768 + random() % 2, dtype, shape);
      auto step = static_cast<int64_t>(size_of(dtype));
      for (const std::size_t axis : axes) {
        view.byte_strides[axis] = random() % 4 == 0 ? -step : step;
        step *= shape[axis] + (random() % 4 == 0 ? 1 : 0);
      }
      copy_elements(source, const_cast<void*>(view.data), view.byte_strides);
      return view;
    };
    const Tensor changed = copy_of(values);
    if (round % 3 == 0) static_cast<std::uint8_t*>(changed.data())[random() % bytes_in(changed)] ^= 1;
    const Tensor left = filled(65536, DType::uint8, 1);
    const Tensor right = filled(65536, DType::uint8, 2);
    expect_as_on_host(left, laid_out(left, changed), right, laid_out(right, values), {.bitwise = true});
  }
  EXPECT_EQ(failures, 500);
}

TEST_F(OnDevice, UndoesEncodingsAndBroadcasts) {
  const Tensor storage = make_tensor({6, 8}, DType::complex64);
  std::vector<TensorView> views(5, storage);
  views[0].encoding.byte_swapped = true;
  views[1].encoding.negated = true;
  views[2].encoding.conjugated = true;
  views[3].byte_strides[0] = 0;
  views[4] = TensorView(storage.data(), DType::uint8, {5, 7}).as_float4_pairs();
  for (const TensorView& view : views) {
    const Tensor plain = copy_of(view);
    expect_as_on_host(storage, view, plain, plain, {.equal_nan = true, .bitwise = true});
    *static_cast<std::uint8_t*>(plain.data()) ^= 1;
    expect_as_on_host(storage, view, plain, plain, {.equal_nan = true, .bitwise = true});
  }
  EXPECT_EQ(std::pair(passes, failures), std::pair(5, 5));
}

TEST_F(OnDevice, SettlesMoreTiesThanItCanHold) {
  const Tensor actual = filled(70001, DType::float64, 3);
  const Tensor expected = filled(70001, DType::float64, 2);
  expect_as_on_host(actual, expected, {.rtol = 0.5, .atol = 0});
  for (const int64_t at : {0, 34991, 34992, 70000}) {
    actual.values<double>()[at] = std::nextafter(3.0, 4.0);
    expect_as_on_host(actual, expected, {.rtol = 0.5, .atol = 0});
    actual.values<double>()[at] = 3;
  }
  EXPECT_EQ(std::pair(passes, failures), std::pair(1, 4));
}

TEST_F(OnDevice, APassTakesOneMebibyteAndCopiesSixteenBytes) {
  const CudaView tensor = upload(make_tensor({1 << 20}, DType::bfloat16));
  cuda.bytes_allocated = 0;
  EXPECT_TRUE(compare(tensor, tensor, {}).passed());
  EXPECT_EQ(cuda.bytes_allocated, 1U << 20);
  EXPECT_EQ(cuda.bytes_to_host, 16U);
}

TEST_F(OnDevice, ComesAfterTheWorkOnTheCallersStream) {
  const CudaView actual = upload(filled(9, DType::float32, 1));
  const CudaView expected = upload(filled(9, DType::float32, 1));
  cuda.clear(held[0].get(), 4, cuda.third_stream());
  EXPECT_EQ(compare(actual, expected, cuda.third_stream()).verdict, Verdict::fail);
}

TEST_F(OnDevice, FollowsTheTensorsToTheirDevice) {
  const Tensor values = make_tensor({9}, DType::float32);
  const CudaView on_first = upload(values);
  cuda.select_device(1);
  const CudaView on_second = upload(values);
  EXPECT_TRUE(compare(on_first, on_first, {}).passed());
  EXPECT_EQ(cuda.current_device(), 1);
  EXPECT_THROW(static_cast<void>(compare(on_first, on_second, {})), std::invalid_argument);
  EXPECT_THROW(static_cast<void>(compare(CudaView(values), CudaView(values), {})), std::invalid_argument);

  int64_t size = 8;
  const DLTensor tail{held[0].get(), {kDLCUDA, 0}, 1, {kDLFloat, 32, 1}, &size, nullptr, 4};
  EXPECT_NE(compare(CudaView(tail), on_first, {}).find("shape"), nullptr);
  EXPECT_TRUE(compare(CudaView(tail), CudaView(static_cast<const float*>(tail.data) + 1, {8}), {}).passed());
}

TEST_F(OnDevice, EveryFailedCallThrows) {
  const CudaView tensor = upload(make_tensor({9}, DType::float32));
  ASSERT_TRUE(compare(tensor, tensor, {}).passed());
  const int64_t before = cuda.calls;
  ASSERT_TRUE(compare(tensor, tensor, {}).passed());
  for (int64_t call = cuda.calls - before; call-- > 0;) {
    cuda.failing_call = cuda.calls + call;
    EXPECT_THROW(static_cast<void>(compare(tensor, tensor, {})), CudaError) << call;
  }
}

TEST_F(OnDevice, GeneratesTheHostsBytes) {
  for (int number = 0; number < dtype_count; ++number) {
    for (const int64_t size : {1, 2, 257, 5003}) {
      for (const GenerateOptions& options :
           {GenerateOptions{.seed = random()}, GenerateOptions{.seed = 3, .low = -HUGE_VAL, .high = HUGE_VAL}}) {
        const Tensor wanted = make_tensor({size}, static_cast<DType>(number), options);
        const Tensor got = filled(size, wanted.dtype(), 1);
        fill_random(upload(got), cuda.side_stream(), options);
        cuda.copy_now(got.data(), held.back().get(), bytes_in(got), cuda.side_stream());
        EXPECT_EQ(std::memcmp(got.data(), wanted.data(), bytes_in(got)), 0) << name(got.dtype()) << ' ' << size;
        held.clear();
      }
    }
  }
}

}  // namespace
}  // namespace opvet
