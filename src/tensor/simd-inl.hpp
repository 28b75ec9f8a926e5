// Helpers for the files that Highway compiles once for each target. The guard flips with the target.
#if defined(OPVET_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef OPVET_SIMD_INL
#undef OPVET_SIMD_INL
#else
#define OPVET_SIMD_INL
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace opvet::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Calls `step(i)` for each i below `count`, in a form that compilers vectorise at -O2. No step may read what another
/// writes. This is how the scalar rules that device code shares run in vectors, without being written twice.
template <class Step>
HWY_INLINE HWY_FLATTEN void for_each_lane(std::size_t count, Step step) {
  const std::size_t whole = count & ~std::size_t{63};
#if HWY_COMPILER_CLANG
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (std::size_t i = 0; i < whole; ++i) step(i);
  for (std::size_t i = whole; i < count; ++i) step(i);
}

/// Calls `step(d, i)` for whole vectors of T, and then for single lanes.
template <class T, class Step>
HWY_INLINE void for_each_vector(std::size_t count, Step step) {
  const hn::ScalableTag<T> d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) step(d, i);
  for (; i < count; ++i) step(hn::CappedTag<T, 1>(), i);
}

/// Loads unsigned integers into lanes that are at least as wide.
template <class D, class Narrow>
HWY_INLINE hn::Vec<D> load_bits(D d, const Narrow* from) {
  if constexpr (sizeof(Narrow) == sizeof(hn::TFromD<D>)) {
    return hn::LoadU(d, from);
  } else if constexpr (2 * sizeof(Narrow) == sizeof(hn::TFromD<D>)) {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<Narrow, D>(), from));
  } else {
    return hn::PromoteTo(d, load_bits(hn::Rebind<hwy::MakeNarrow<hn::TFromD<D>>, D>(), from));
  }
}

/// Loads a vector of floats from narrower or equal storage.
template <class D>
HWY_INLINE hn::Vec<D> load(D d, const hn::TFromD<D>* from) {
  return hn::LoadU(d, from);
}

template <class D>
HWY_INLINE hn::Vec<D> load(D d, const hwy::bfloat16_t* from) {
  return hn::BitCast(
      d, hn::ShiftLeft<16>(load_bits(hn::RebindToUnsigned<D>(), reinterpret_cast<const std::uint16_t*>(from))));
}

template <class D>
HWY_INLINE hn::Vec<D> load(D d, const hwy::float16_t* from) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<hwy::float16_t, D>(), from));
#else
  // Highway's own emulation turns infinity and NaN into finite numbers.
  const hn::RebindToUnsigned<D> du;
  const auto bits = load_bits(du, reinterpret_cast<const std::uint16_t*>(from));
  const auto sign = hn::BitCast(d, hn::ShiftLeft<31>(hn::ShiftRight<15>(bits)));
  const auto value = hn::Mul(hn::BitCast(d, hn::ShiftRight<4>(hn::ShiftLeft<17>(bits))), hn::Set(d, 0x1p112F));
  const auto top = hn::IfThenElseZero(hn::Ge(value, hn::Set(d, 65536.0F)), hn::BitCast(d, hn::Set(du, 0x7F800000)));
  return hn::Or(sign, hn::Or(value, top));
#endif
}

}  // namespace opvet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
