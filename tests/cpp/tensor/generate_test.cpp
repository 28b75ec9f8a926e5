#include "opvet/generate.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "every_target.hpp"
#include "tensor/random.hpp"

namespace opvet {
namespace {

TEST(Random, VectorsGiveTheScalarRulesValues) {
  constexpr Stream stream{0xFFFFFFFF12345678, 0xABCDEF0100000007};
  on_every_target([&] {
    constexpr std::uint64_t about_to_carry = 0xFFFFFFF0;
    std::vector<std::uint64_t> words(2301);
    std::vector<double> uniform(words.size());
    std::vector<double> normal(words.size());
    fill_bits(stream, words, about_to_carry);
    fill_uniform(stream, uniform);
    fill_normal(stream, normal);
    constexpr Interval interval{-3, 7, -2.5, 6};
    std::vector<double> coarse(2 * words.size());
    fill_interval(stream, 0, interval, Resolution::coarse, coarse);
    for (std::size_t i = 0; i < words.size(); ++i) {
      const auto pick = [i](auto two) { return i % 2 == 0 ? two.first : two.second; };
      const auto block = detail::random_block(stream, i / 2);
      ASSERT_EQ(words[i], pick(detail::random_block(stream, about_to_carry + i / 2)));
      ASSERT_EQ(uniform[i], detail::unit_interval(pick(block)));
      ASSERT_EQ(coarse[2 * i], detail::between(pick(block) << 32, interval));
      ASSERT_EQ(coarse[2 * i + 1], detail::between(pick(block) >> 32 << 32, interval));
      ASSERT_EQ(normal[i], pick(detail::normal_pair(block.first, block.second)));
    }
  });
}

TEST(Random, NormalValuesFollowTheNormalDistribution) {
  std::vector<double> values(100'000);
  fill_normal({1, 2}, values);
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double distance = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    distance = std::max(distance, std::abs(std::erfc(-values[i] / std::sqrt(2)) / 2 - static_cast<double>(i) / count));
  }
  EXPECT_LT(distance, 1.95 / std::sqrt(count));  // Kolmogorov and Smirnov's bound at 0.1%.
  EXPECT_GT(values.back(), 3.5);
}

TEST(MakeTensor, GivesTheSameBytesOnEveryTargetAndThreadCount) {
  for (int number = 0; number <= static_cast<int>(DType::complex128); ++number) {
    const auto dtype = static_cast<DType>(number);
    const Shape shape = {size_of(dtype) >= 4 ? 600'001 : 5'001};
    const Tensor first = make_tensor(shape, dtype, {.seed = 7, .threads = 1});
    on_every_target([&] {
      const Tensor other = make_tensor(shape, dtype, {.seed = 7, .threads = 3});
      EXPECT_EQ(std::memcmp(first.data(), other.data(), shape[0] * size_of(dtype)), 0) << name(dtype);
    });
  }
}

// tests/python/test_generate.py expects the same numbers.
TEST(MakeTensor, KeepsItsValuesForASeed) {
  EXPECT_EQ(make_scalar<float>({.seed = 1}), 0x1.c1941cp+2F);
  EXPECT_EQ(make_scalar<std::int64_t>({.seed = 1, .low = 0, .high = 1'000'000}), 894684);
}

}  // namespace
}  // namespace opvet
