#include "compare/screens.hpp"

#include <algorithm>
#include <limits>

#include "tensor/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compare/screens.cpp"
#include <hwy/foreach_target.h>

#include "tensor/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opvet::HWY_NAMESPACE {
namespace {

/// A little less than `bound`, by more than the screen's three roundings can add.
template <class T>
T lowered(double bound) {
  using Limits = std::numeric_limits<T>;
  const auto low = static_cast<T>(std::min<double>(bound, Limits::max()) * (1 - 8.0 * Limits::epsilon()));
  return low < Limits::min() ? 0 : low;
}

/// The comparison is strict, which refuses infinite errors and covers a product that rounds up among the subnormals.
template <class D, class Stored>
HWY_INLINE bool screen_vectors(D d, const Stored* actual, const Stored* expected, std::size_t count,
                               Tolerance tolerance) {
  const auto rtol = hn::Set(d, lowered<hn::TFromD<D>>(tolerance.rtol));
  const auto atol = hn::Set(d, lowered<hn::TFromD<D>>(tolerance.atol));
  // Gathered in a vector, since a chain of masks is slow to update.
  auto refused = hn::Zero(d);
#pragma GCC unroll 2
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto e = load(d, expected + i);
    const auto error = hn::Abs(hn::Sub(load(d, actual + i), e));
    refused = hn::Or(refused, hn::IfThenZeroElse(hn::Lt(error, hn::MulAdd(hn::Abs(e), rtol, atol)), error));
  }
  const hn::RebindToUnsigned<D> du;
  return hn::AllTrue(du, hn::Eq(hn::BitCast(du, refused), hn::Zero(du)));
}

template <class Stored, class T>
bool screen_as(const void* actual, const void* expected, std::size_t count, Tolerance tolerance) {
  const hn::ScalableTag<T> d;
  const auto* a = static_cast<const Stored*>(actual);
  const auto* e = static_cast<const Stored*>(expected);
  const std::size_t whole = count - count % hn::Lanes(d);
  return screen_vectors(d, a, e, whole, tolerance) &&
         screen_vectors(hn::CappedTag<T, 1>(), a + whole, e + whole, count - whole, tolerance);
}

bool floats_screen(const void* actual, const void* expected, DType dtype, std::size_t count, Tolerance tolerance) {
  if (dtype == DType::float16) return screen_as<hwy::float16_t, float>(actual, expected, count, tolerance);
  if (dtype == DType::bfloat16) return screen_as<hwy::bfloat16_t, float>(actual, expected, count, tolerance);
  if (dtype == DType::float32) return screen_as<float, float>(actual, expected, count, tolerance);
  return screen_as<double, double>(actual, expected, count, tolerance);
}

bool bytes_screen(const std::uint8_t* actual, const std::uint8_t* expected, detail::Minifloat format, std::size_t count,
                  std::uint8_t ulps) {
  const hn::ScalableTag<std::uint8_t> d;
  if (count % hn::Lanes(d) != 0) return false;
  const auto magnitude_bits = hn::Set(d, format.sign_bit() - 1);
  const auto top = hn::Set(d, format.largest());
  const auto bound = hn::Set(d, ulps);
  const bool has_nan_zero = format.specials == detail::Specials::negative_zero;
  const auto lone_nan = hn::Set(d, has_nan_zero ? format.sign_bit() : 0xFF);
  auto excess = hn::Zero(d);
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto a = hn::LoadU(d, actual + i);
    const auto e = hn::LoadU(d, expected + i);
    const auto high = hn::Max(hn::And(a, magnitude_bits), hn::And(e, magnitude_bits));
    const auto low = hn::Min(hn::And(a, magnitude_bits), hn::And(e, magnitude_bits));
    const auto same_sign = hn::Eq(hn::AndNot(magnitude_bits, a), hn::AndNot(magnitude_bits, e));
    const auto distance = hn::IfThenElse(same_sign, hn::Sub(high, low), hn::Add(high, low));
    const auto nan = hn::VecFromMask(d, hn::Or(hn::Eq(a, lone_nan), hn::Eq(e, lone_nan)));
    excess = hn::Or(hn::Or(excess, nan), hn::Or(hn::SaturatedSub(distance, bound), hn::SaturatedSub(high, top)));
  }
  return hn::AllTrue(d, hn::Eq(excess, hn::Zero(d)));
}

}  // namespace
}  // namespace opvet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opvet {
namespace {

HWY_EXPORT(floats_screen);
HWY_EXPORT(bytes_screen);

}  // namespace

bool screen_floats(const void* actual, const void* expected, DType dtype, std::size_t count, Tolerance tolerance) {
  return HWY_DYNAMIC_DISPATCH(floats_screen)(actual, expected, dtype, count, tolerance);
}

bool screen_bytes(const void* actual, const void* expected, detail::Minifloat format, std::size_t count,
                  std::uint8_t ulps) {
  return HWY_DYNAMIC_DISPATCH(bytes_screen)(static_cast<const std::uint8_t*>(actual),
                                            static_cast<const std::uint8_t*>(expected), format, count, ulps);
}

}  // namespace opvet
#endif
