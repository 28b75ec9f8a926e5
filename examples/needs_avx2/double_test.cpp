#include <immintrin.h>

#include <array>
#include <cstdint>
#include <opvet/gtest.hpp>

namespace {

using Lanes = std::array<std::int32_t, 8>;

[[gnu::target("avx2"), gnu::noinline]] Lanes doubled(Lanes x) {
  auto* lanes = reinterpret_cast<__m256i*>(x.data());
  _mm256_storeu_si256(lanes, _mm256_slli_epi32(_mm256_loadu_si256(lanes), 1));
  return x;
}

void check_doubling() { EXPECT_EQ(doubled({1, 2, 3, 4, 5, 6, 7, 8}), (Lanes{2, 4, 6, 8, 10, 12, 14, 16})); }

// It looks flaky on a fleet in which some hosts lack AVX2.
TEST(Before, Doubles) { check_doubling(); }

TEST(After, Doubles) {
  OPVET_REQUIRES("avx2");
  check_doubling();
}

}  // namespace
