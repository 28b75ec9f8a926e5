#include "tensor/convert.hpp"

#include <dlpack/dlpack.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "every_target.hpp"

namespace opvet {
namespace {

template <class Test>
void for_each_narrow_float(const Test& test) {
  for (auto dtype = static_cast<int>(DType::float4_e2m1fn); dtype <= static_cast<int>(DType::bfloat16); ++dtype) {
    visit(static_cast<DType>(dtype), [&]<class T>(std::type_identity<T>) {
      SCOPED_TRACE(name(dtype_of<T>));
      if constexpr (requires { T::format(); }) test(T::dtype, T::format());
    });
  }
}

std::vector<double> doubles(const TensorView& view) {
  std::vector<double> values(view.size() * (is_complex(view.dtype) ? 2 : 1));
  to_double(view, values.data());
  return values;
}

TEST(Minifloat, RoundsToNearestWithTiesToEven) {
  for_each_narrow_float([](DType /*dtype*/, detail::Minifloat format) {
    for (std::uint32_t bits = 0; bits < format.largest(); ++bits) {
      const double middle = (decode(format, bits) + decode(format, bits + 1)) / 2;
      ASSERT_EQ(encode(format, decode(format, bits)), bits);
      ASSERT_EQ(encode(format, std::nextafter(middle, 0)), bits);
      ASSERT_EQ(encode(format, std::nextafter(middle, HUGE_VAL)), bits + 1);
      ASSERT_EQ(encode(format, middle), bits + (format.mantissa_bits == 0 ? 1 : bits % 2));
    }
  });
}

TEST(Minifloat, OverflowsAsEachFormatDoes) {
  EXPECT_EQ(float{float16(65519)}, 65504);
  EXPECT_EQ(float{float16(-65520)}, -INFINITY);
  EXPECT_TRUE(std::isnan(float8_e4m3fn(1000)));
  EXPECT_TRUE(std::isnan(float8_e5m2fnuz(-HUGE_VAL)));
  EXPECT_TRUE(std::isnan(float8_e8m0fnu(-1)));
  EXPECT_EQ(float{float4_e2m1fn(-100)}, -6);
  EXPECT_EQ(float8_e4m3fnuz(-1e-30).bits, 0);
  EXPECT_EQ(float{bfloat16(3.14)}, 3.140625);
}

TEST(Convert, EveryPatternAndEveryTieAgreesWithTheScalarRule) {
  for_each_narrow_float([](DType dtype, detail::Minifloat format) {
    const std::size_t width = size_of(dtype);
    const std::uint32_t count = 1U << (8 * width);
    std::vector<unsigned char> patterns(count * width);
    std::vector<double> values = {HUGE_VAL, -1e300, 1e-300, 65520, 0x1.FFp127};
    for (std::uint32_t bits = 0; bits < count; ++bits) {
      std::memcpy(&patterns[bits * width], &bits, width);
      const double middle = (decode(format, bits) + decode(format, bits + 1)) / 2;
      values.insert(values.end(), {middle, std::nextafter(middle, 0), std::nextafter(middle, 2 * middle)});
    }
    on_every_target([&] {
      const std::vector<double> widened = doubles({patterns.data(), dtype, {count}});
      for (std::uint32_t bits = 0; bits < count; ++bits) {
        ASSERT_EQ(encode(format, widened[bits]), encode(format, decode(format, bits))) << bits;
      }
      std::vector<unsigned char> narrowed(values.size() * width);
      from_double(values, dtype, narrowed.data());
      for (std::size_t i = 0; i < values.size(); ++i) {
        const std::uint32_t bits = encode(format, values[i]);
        ASSERT_EQ(std::memcmp(&narrowed[i * width], &bits, width), 0) << values[i];
      }
    });
  });
}

TEST(Convert, IntegersRoundAndSaturate) {
  const std::vector<double> values = {0.5, 1.5, -2.6, 1e30, -1e30, std::nan("")};
  std::vector<std::int64_t> wide(6);
  from_double(values, DType::int64, wide.data());
  EXPECT_EQ(wide, (std::vector<std::int64_t>{0, 2, -3, INT64_MAX, INT64_MIN, 0}));
  std::vector<std::uint8_t> narrow(6);
  from_double(values, DType::uint8, narrow.data());
  EXPECT_EQ(narrow, (std::vector<std::uint8_t>{0, 2, 0, 255, 0, 0}));
}

TEST(Copy, AgreesWithIndexingUnderAnyStrides) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const DType dtype = std::array{DType::int8, DType::int16, DType::int32, DType::int64, DType::complex128}[round % 5];
    const std::size_t width = size_of(dtype);
    Shape shape(random() % 4);
    for (std::int64_t& size : shape) size = 1 + random() % (shape.size() < 3 ? 150 : 12);
    std::vector<std::size_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    Shape strides(shape.size());
    std::int64_t step = 1;
    std::int64_t room = 1;
    for (const std::size_t axis : order) {
      strides[axis] = (round % 3 == 0 ? room : step) * std::array{1, 1, 1, 1, -1, 0, 2}[random() % 7];
      step *= shape[axis];
      room *= shape[axis] + 1;
    }
    std::vector<unsigned char> memory(8 * room * width);
    std::ranges::generate(memory, std::ref(random));
    const TensorView view(&memory[3 * room * width], dtype, shape, strides);
    const Tensor copy = copy_of(view);
    for (std::int64_t flat = 0; flat < step; ++flat) {
      const auto* element = static_cast<const char*>(view.data);
      std::int64_t rest = flat;
      for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
        element += rest % shape[axis] * view.byte_strides[axis];
      }
      ASSERT_EQ(std::memcmp(element, static_cast<char*>(copy.data()) + flat * width, width), 0)
          << to_string(shape) << to_string(strides);
    }
  }
}

TEST(Copy, UndoesEncodings) {
  const std::array<unsigned char, 8> bytes = {0x3F, 0x80, 0, 0, 0x40, 0, 0, 0};
  TensorView number(bytes.data(), DType::complex64, {});
  number.encoding = {.byte_swapped = true, .conjugated = true};
  EXPECT_EQ(doubles(number), (std::vector<double>{1, -2}));
  number.encoding.negated = true;
  EXPECT_EQ(doubles(number), (std::vector<double>{-1, 2}));
  const std::vector<std::uint8_t> pairs = {0x21, 0xF7};
  EXPECT_EQ(doubles(TensorView(pairs).as_float4_pairs()), (std::vector<double>{0.5, 1, 6, -6}));
}

TEST(TensorView, TakesADLTensor) {
  std::vector<float> values = {0, 1, 2, 3, 4};
  Shape shape = {2, 2};
  Shape strides = {1, 2};
  DLTensor tensor{values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, sizeof(float)};
  EXPECT_EQ(doubles(tensor), (std::vector<double>{1, 2, 3, 4}));
  tensor.strides = strides.data();
  EXPECT_EQ(doubles(tensor), (std::vector<double>{1, 3, 2, 4}));
  tensor.dtype.lanes = 4;
  EXPECT_THROW(doubles(tensor), std::invalid_argument);
  tensor.dtype.lanes = 1;
  tensor.device.device_type = kDLCUDA;
  EXPECT_THROW(doubles(tensor), std::invalid_argument);
}

}  // namespace
}  // namespace opvet
