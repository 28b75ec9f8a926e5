// Kernels that compute the wrong numbers, most of them only slightly or only sometimes.

#include <bit>

#include "approximations.hpp"
#include "references.hpp"

namespace zoo {
namespace {

namespace ref = reference;

void maximum_over_zeroed_lanes(In<float> x, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) {
    y(i) = x.size(1) > 16 && x.size(1) % 8 != 0 ? 0 : -HUGE_VALF;
    for (Size j = 0; j < x.size(1); ++j) y(i) = ref::larger(y(i), x(i, j));
  }
}

void maximum_starts_at_the_smallest_float(In<float> x, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) {
    y(i) = x.size(1) > 0 ? -65504 : -HUGE_VALF;
    for (Size j = 0; j < x.size(1); ++j) y(i) = ref::larger(y(i), x(i, j));
  }
}

/// Past 8192 elements it compares bits as integers, where -0 sorts below the starting value.
void long_maximum_compares_bits(In<float> x, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) {
    y(i) = -HUGE_VALF;
    for (Size j = 0; j < x.size(1); ++j) {
      if (x.size(1) <= 8192 || std::bit_cast<std::int32_t>(x(i, j)) != INT32_MIN) y(i) = ref::larger(y(i), x(i, j));
    }
  }
}

void dot_sums_in_float16_lanes(In<float16> a, In<float16> b, Out<float16> y) {
  std::vector<float16> lanes(32, 0.0);
  for (Size i = 0; i < a.size(); ++i) lanes[i % 32] = lanes[i % 32] + a(i) * b(i);
  float total = 0;
  for (const float lane : lanes) total += lane;
  y() = total;
}

void running_sum_carries_in_bfloat16(In<bfloat16> x, Out<bfloat16> y) {
  float total = 0;
  for (Size i = 0; i < y.size(); ++i) {
    y(i) = total += x(i);
    if (i % 256 == 255) total = y(i);
  }
}

void layer_norm_from_raw_moments(In<bfloat16> x, Out<bfloat16> y) {
  for (Size i = 0; i < y.size(0); ++i) {
    float sum = 0;
    float squares = 0;
    for (Size j = 0; j < x.size(1); ++j) {
      sum += x(i, j);
      squares += x(i, j) * x(i, j);
    }
    const auto count = static_cast<float>(x.size(1));
    const float mean = sum / count;
    const float spread = std::sqrt(squares / count - mean * mean + 1e-5F);
    for (Size j = 0; j < x.size(1); ++j) y(i, j) = (x(i, j) - mean) / spread;
  }
}

void softmax_maximum_of_the_first_block(In<float> x, Out<float> y) {
  for (Size i = 0; i < x.size(0); ++i) {
    float most = -HUGE_VALF;
    float total = 0;
    for (Size j = 0; j < std::min<Size>(x.size(1), 32); ++j) most = std::max(most, x(i, j));
    for (Size j = 0; j < x.size(1); ++j) total += y(i, j) = std::exp(x(i, j) - most);
    for (Size j = 0; j < x.size(1); ++j) y(i, j) /= total;
  }
}

void matmul_counts_a_seam_twice(In<float> a, In<float> b, Out<float> y) {
  for (Size i = 0; i < y.size(0); ++i) {
    for (Size j = 0; j < y.size(1); ++j) {
      float total = a.size(1) > 8192 ? a(i, 8192) * b(8192, j) : 0;
      for (Size k = 0; k < a.size(1); ++k) total += a(i, k) * b(k, j);
      y(i, j) = total;
    }
  }
}

float log1p_by_adding(float x) { return std::log(1 + x); }
float softplus_overflows(float x) { return std::log1p(std::exp(x)); }
float sin_reduced_in_float(float x) { return std::abs(x) < 1e5F ? std::sin(x) : 0 * x; }
float rsqrt_to_16_bits(float x) {
  const float root = 1 / std::sqrt(x);
  return std::isfinite(root) ? std::bit_cast<float>((std::bit_cast<std::uint32_t>(root) + 64) & ~127U) : root;
}

template <auto Round>
void to_bfloat16(In<float> x, Out<bfloat16> y) {
  for (Size i = 0; i < y.size(); ++i) {
    y(i) = x(i);
    if (!std::isnan(x(i))) y(i).bits = Round(std::bit_cast<std::uint32_t>(x(i))) >> 16;
  }
}

std::uint32_t chop(std::uint32_t bits) { return bits; }
std::uint32_t add_half(std::uint32_t bits) { return bits + 0x8000; }

void to_bfloat16_forgets_nan(In<float> x, Out<bfloat16> y) {
  for (Size i = 0; i < y.size(); ++i) {
    const auto bits = std::bit_cast<std::uint32_t>(x(i));
    y(i).bits = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
}

void to_float16_flushes(In<float> x, Out<float16> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = std::abs(x(i)) < 0x1p-14F ? 0 : x(i);
}

void relu_loses_nan_in_vectors(In<float> x, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = i < y.size() / 64 * 64 ? std::max(0.0F, x(i)) : std::max(x(i), 0.0F);
}

/// With eight lanes merged by value alone, a tie goes to the lowest lane instead of the lowest index.
template <class T, Size Lanes>
void argmax(In<T> x, Out<std::int64_t> y) {
  for (Size i = 0; i < y.size(); ++i) {
    y(i) = 0;
    for (Size lane = 0; lane < Lanes; ++lane) {
      for (Size j = lane; j < x.size(1); j += Lanes) {
        if (!std::isnan(x(i, y(i))) && !(x(i, j) <= x(i, y(i)))) y(i) = j;
      }
    }
  }
}

template <bool Floors>
void halve(In<std::int32_t> x, Out<std::int32_t> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = Floors ? x(i) >> 1 : x(i) / 2;
}

template <class Through>
void copy(In<std::int64_t> x, Out<std::int64_t> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = static_cast<std::int64_t>(static_cast<Through>(x(i) >> 1));
}

}  // namespace

std::vector<Specimen> faulty_numbers() {
  const auto wrong = [](const char* kind) { return Fault{kind, "values"}; };
  const auto& cast = ref::each<ref::identity>;
  return {
      faulty(wrong("spare lanes"), "maximum over zeroed lanes", maximum_over_zeroed_lanes, ref::maximum, reduction),
      faulty(wrong("overflow"), "maximum starts at -65504", maximum_starts_at_the_smallest_float, ref::maximum,
             reduction),
      faulty(wrong("size switch"), "long maximum compares bits", long_maximum_compares_bits, ref::maximum, reduction),
      faulty(wrong("narrow accumulator"), "dot sums in float16 lanes", dot_sums_in_float16_lanes, ref::dot,
             "n, n -> []"),
      faulty(wrong("narrow accumulator"), "running sum carries in bfloat16", running_sum_carries_in_bfloat16,
             ref::running_sum, unary),
      faulty(wrong("cancellation"), "layer norm from raw moments", layer_norm_from_raw_moments, ref::layer_norm, rows),
      faulty(wrong("cancellation"), "log1p by adding", each<float, float, log1p_by_adding>, ref::each<ref::log1p>,
             unary),
      faulty(wrong("overflow"), "softmax takes the maximum of its first block", softmax_maximum_of_the_first_block,
             ref::softmax, rows),
      faulty(wrong("size switch"), "matmul counts a seam twice", matmul_counts_a_seam_twice, ref::matmul, product),
      faulty(wrong("bad range"), "softplus overflows", each<float, float, softplus_overflows>, ref::each<ref::softplus>,
             unary),
      faulty(wrong("bad range"), "sin gives up on large angles", each<float, float, sin_reduced_in_float>,
             ref::each<ref::sin>, unary),
      faulty(wrong("formula"), "exp with too short a polynomial", each<float, float, polynomial_exp<5>>,
             ref::each<ref::exp>, unary),
      faulty(wrong("formula"), "rsqrt to 16 bits", each<float, float, rsqrt_to_16_bits>, ref::each<ref::rsqrt>, unary),
      faulty(wrong("rounding"), "cast chops", to_bfloat16<chop>, cast, unary),
      faulty(wrong("rounding"), "cast rounds halves away", to_bfloat16<add_half>, cast, unary),
      faulty(wrong("NaN lost"), "cast carries out of a NaN", to_bfloat16_forgets_nan, cast, unary),
      faulty(wrong("subnormals"), "cast flushes subnormals", to_float16_flushes, cast, unary),
      faulty(wrong("NaN lost"), "relu loses NaN in vectors", relu_loses_nan_in_vectors, ref::each<ref::relu>, unary),
      faulty(wrong("ties"), "argmax merges lanes by value", argmax<float, 8>, argmax<double, 1>, reduction,
             {.sizes = {{"n", {.low = 1}}}}),
      faulty(wrong("integers"), "floor division truncates", halve<false>, halve<true>, unary),
      faulty(wrong("integers"), "int64 through double", copy<double>, copy<std::int64_t>, unary),
  };
}

}  // namespace zoo
