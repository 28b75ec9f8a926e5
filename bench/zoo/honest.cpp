// Right kernels that sum in every usual order, and in fused forms.

#include <array>

#include "approximations.hpp"
#include "references.hpp"

namespace zoo {
namespace {

using Terms = std::span<const float>;

float left_to_right(Terms terms) {
  float total = 0;
  for (const float term : terms) total += term;
  return total;
}

float pairwise(Terms terms) {  // NOLINT(misc-no-recursion)
  const std::size_t half = terms.size() / 2;
  return half < 2 ? left_to_right(terms) : pairwise(terms.first(half)) + pairwise(terms.subspan(half));
}

float kahan(Terms terms) {
  float total = 0;
  float lost = 0;
  for (const float term : terms) {
    const float next = total + (term - lost);
    lost = next - total - (term - lost);
    total = next;
  }
  return total;
}

float in_lanes(Terms terms) {
  std::array<float, 8> lanes{};
  for (std::size_t i = 0; i < terms.size(); ++i) lanes.at(i % 8) += terms[i];
  return pairwise(lanes);
}

template <class T>
std::vector<float> row_of(const In<T>& x, Size row) {
  std::vector<float> values(x.size(1));
  for (Size j = 0; j < x.size(1); ++j) values[j] = x(row, j);
  return values;
}

template <class T, float Sum(Terms)>
void sum(In<T> x, Out<T> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = Sum(row_of(x, i));
}

template <class T>
void running_sum(In<T> x, Out<T> y) {
  float total = 0;
  for (Size i = 0; i < y.size(); ++i) y(i) = total += x(i);
}

template <class T>
void fused_dot(In<T> a, In<T> b, Out<T> y) {
  float total = 0;
  for (Size i = a.size(); i-- > 0;) total = std::fma(float{a(i)}, float{b(i)}, total);
  y() = total;
}

template <class T>
void axpy(float alpha, In<T> a, In<T> b, Out<T> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = alpha * a(i) + b(i);
}

/// Each block of k has a sum of its own.
template <class T, Size Block>
void matmul(In<T> a, In<T> b, Out<T> y) {
  using Work = std::conditional_t<std::is_same_v<T, double>, double, float>;
  const Size inner = a.size(1);
  std::vector<Work> left(a.size());
  std::vector<Work> right(inner);
  for (Size i = 0; i < a.size(); ++i) left[i] = a[i];
  for (Size j = 0; j < y.size(1); ++j) {
    for (Size k = 0; k < inner; ++k) right[k] = b(k, j);
    for (Size i = 0; i < y.size(0); ++i) {
      Work total = 0;
      for (Size start = 0; start < inner; start += Block) {
        Work part = 0;
        for (Size k = start; k < std::min(inner, start + Block); ++k) part += left[i * inner + k] * right[k];
        total += part;
      }
      y(i, j) = total;
    }
  }
}

float library_exp(float x) { return std::exp(x); }
float exp_by_exp2(float x) { return std::exp2(x * 1.44269504F); }

template <class T, float Exp(float), float Sum(Terms)>
void softmax(In<T> x, Out<T> y) {
  for (Size i = 0; i < x.size(0); ++i) {
    std::vector<float> row = row_of(x, i);
    float most = -HUGE_VALF;
    for (const float value : row) most = std::max(most, value);
    for (float& value : row) value = Exp(value - most);
    const float scale = 1 / Sum(row);
    for (Size j = 0; j < x.size(1); ++j) y(i, j) = row[j] * scale;
  }
}

/// A running maximum, and the sum of exponentials relative to it.
struct Normaliser {
  float most = -HUGE_VALF;
  float total = 0;

  /// Returns the factor by which earlier terms shrink.
  float add(float value) {
    const float next = std::max(most, value);
    const float shrink = std::exp(most - next);
    total = total * shrink + std::exp(value - next);
    most = next;
    return shrink;
  }
};

template <class T, bool Log>
void online_softmax(In<T> x, Out<T> y) {
  for (Size i = 0; i < x.size(0); ++i) {
    Normaliser norm;
    for (const float value : row_of(x, i)) norm.add(value);
    const float log_total = norm.most + std::log(norm.total);
    for (Size j = 0; j < x.size(1); ++j) {
      y(i, j) = Log ? x(i, j) - log_total : std::exp(x(i, j) - norm.most) / norm.total;
    }
  }
}

/// The weights are rounded to T before they meet the values, as tensor cores need.
template <class T>
void flash_attention(In<T> q, In<T> k, In<T> v, Out<T> y) {
  const Size width = q.size(1);
  std::vector<std::vector<float>> keys;
  std::vector<std::vector<float>> values;
  for (Size j = 0; j < k.size(0); ++j) {
    keys.push_back(row_of(k, j));
    values.push_back(row_of(v, j));
  }
  for (Size i = 0; i < q.size(0); ++i) {
    const std::vector<float> query = row_of(q, i);
    std::vector<float> mixed(width);
    Normaliser norm;
    for (Size j = 0; j < k.size(0); ++j) {
      float score = 0;
      for (Size d = 0; d < width; ++d) score += query[d] * keys[j][d];
      score /= std::sqrt(static_cast<float>(width));
      const float shrink = norm.add(score);
      const float weight = T(std::exp(score - norm.most));
      for (Size d = 0; d < width; ++d) mixed[d] = mixed[d] * shrink + weight * values[j][d];
    }
    for (Size d = 0; d < width; ++d) y(i, d) = keys.empty() ? 0 : mixed[d] / norm.total;
  }
}

struct Moments {
  float mean = 0;
  float variance = 0;
};

Moments welford(Terms terms) {
  Moments moments;
  float count = 0;
  for (const float term : terms) {
    const float step = term - moments.mean;
    moments.mean += step / ++count;
    moments.variance += step * (term - moments.mean);
  }
  return {moments.mean, moments.variance / count};
}

Moments two_passes(Terms terms) {
  const auto count = static_cast<float>(terms.size());
  const float mean = left_to_right(terms) / count;
  float squares = 0;
  for (const float term : terms) squares += (term - mean) * (term - mean);
  return {mean, squares / count};
}

template <class T, Moments Measure(Terms)>
void variance(In<T> x, Out<T> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = Measure(row_of(x, i)).variance;
}

template <class T, Moments Measure(Terms)>
void layer_norm(In<T> x, Out<T> y) {
  for (Size i = 0; i < x.size(0); ++i) {
    const Moments moments = Measure(row_of(x, i));
    const float scale = 1 / std::sqrt(moments.variance + 1e-5F);
    for (Size j = 0; j < x.size(1); ++j) y(i, j) = x(i, j) * scale - moments.mean * scale;
  }
}

float sigmoid(float x) { return 1 / (1 + polynomial_exp<7>(-x)); }
float gelu(float x) { return 0.5F * x * (1 + std::erf(x * 0.707106781F)); }
float softplus(float x) { return std::max(x, 0.0F) + std::log1p(std::exp(-std::abs(x))); }

}  // namespace

std::vector<Specimen> honest_loops() {
  namespace ref = reference;
  constexpr Size whole = Size{1} << 40;
  return {
      honest("sum, left to right", sum<float, left_to_right>, ref::sum, reduction),
      honest("sum, left to right", sum<float16, left_to_right>, ref::sum, reduction),
      honest("sum, pairwise", sum<float, pairwise>, ref::sum, reduction),
      honest("sum, Kahan", sum<float, kahan>, ref::sum, reduction),
      honest("sum, in lanes", sum<float, in_lanes>, ref::sum, reduction),
      honest("sum, in lanes", sum<bfloat16, in_lanes>, ref::sum, reduction),
      honest("running sum", running_sum<float>, ref::running_sum, unary),
      honest("running sum", running_sum<float16>, ref::running_sum, unary),
      honest("dot, backwards with FMA", fused_dot<float>, ref::dot, "n, n -> []"),
      honest("dot, backwards with FMA", fused_dot<bfloat16>, ref::dot, "n, n -> []"),
      honest("axpy", axpy<float>, ref::axpy, "alpha: scalar, n, n -> n"),
      honest("axpy", axpy<float16>, ref::axpy, "alpha: scalar, n, n -> n"),
      honest("matmul, left to right", matmul<float, whole>, ref::matmul, product),
      honest("matmul, blocked", matmul<float, 32>, ref::matmul, product),
      honest("matmul, blocked", matmul<double, 32>, ref::matmul, product),
      honest("matmul, blocked", matmul<float16, 32>, ref::matmul, product),
      honest("softmax", softmax<float, library_exp, left_to_right>, ref::softmax, rows),
      honest("softmax by exp2", softmax<float, exp_by_exp2, pairwise>, ref::softmax, rows),
      honest("softmax by polynomial", softmax<float, polynomial_exp<7>, in_lanes>, ref::softmax, rows),
      honest("softmax by polynomial", softmax<float16, polynomial_exp<5>, in_lanes>, ref::softmax, rows),
      honest("online softmax", online_softmax<float, false>, ref::softmax, rows),
      honest("online softmax", online_softmax<bfloat16, false>, ref::softmax, rows),
      honest("online log_softmax", online_softmax<float, true>, ref::log_softmax, rows),
      honest("flash attention", flash_attention<float>, ref::attention, attending),
      honest("flash attention", flash_attention<bfloat16>, ref::attention, attending),
      honest("variance, Welford", variance<float, welford>, ref::variance, reduction),
      honest("variance, two passes", variance<float, two_passes>, ref::variance, reduction),
      honest("layer norm, Welford", layer_norm<float, welford>, ref::layer_norm, rows),
      honest("layer norm, Welford", layer_norm<bfloat16, welford>, ref::layer_norm, rows),
      honest("layer norm, two passes", layer_norm<float, two_passes>, ref::layer_norm, rows),
      honest("polynomial exp", each<float, float, polynomial_exp<7>>, ref::each<ref::exp>, unary),
      honest("polynomial exp", each<bfloat16, float, polynomial_exp<4>>, ref::each<ref::exp>, unary),
      honest("polynomial exp, short reduction", each<float, float, polynomial_exp<7, false>>, ref::each<ref::exp>,
             unary),
      honest("sigmoid by polynomial", each<float, float, sigmoid>, ref::each<ref::sigmoid>, unary),
      honest("gelu by erf", each<float, float, gelu>, ref::each<ref::gelu>, unary),
      honest("gelu by erf", each<bfloat16, float, gelu>, ref::each<ref::gelu>, unary),
      honest("softplus by log1p", each<float, float, softplus>, ref::each<ref::softplus>, unary),
  };
}

}  // namespace zoo
