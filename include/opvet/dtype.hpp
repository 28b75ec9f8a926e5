#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "opvet/detail/minifloat.hpp"

namespace opvet {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float4_e2m1fn,  ///< One value a byte, in the low four bits.
  float8_e4m3fn,
  float8_e4m3fnuz,
  float8_e5m2,
  float8_e5m2fnuz,
  float8_e8m0fnu,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

[[nodiscard]] constexpr bool is_integer(DType dtype) { return dtype >= DType::int8 && dtype <= DType::uint64; }
[[nodiscard]] constexpr bool is_float(DType dtype) { return dtype >= DType::float4_e2m1fn && dtype <= DType::float64; }
[[nodiscard]] constexpr bool is_complex(DType dtype) { return dtype >= DType::complex64; }
[[nodiscard]] constexpr bool is_inexact(DType dtype) { return is_float(dtype) || is_complex(dtype); }
[[nodiscard]] constexpr bool is_signed_integer(DType dtype) { return dtype >= DType::int8 && dtype <= DType::int64; }

/// NumPy's and PyTorch's name for it.
[[nodiscard]] std::string_view name(DType dtype);

/// Takes a name, or a usual short form such as "f32" or "bf16". Throws std::invalid_argument for any other.
[[nodiscard]] DType parse_dtype(std::string_view text);

/// Bytes an element.
[[nodiscard]] std::size_t size_of(DType dtype);

/// A float narrower than float32. It stores only: arithmetic goes through float.
template <DType Type, class Bits, int ExponentBits, int MantissaBits, int Bias, detail::Specials Kind>
struct NarrowFloat {
  static constexpr DType dtype = Type;
  OPVET_HOST_DEVICE static constexpr detail::Minifloat format() { return {ExponentBits, MantissaBits, Bias, Kind}; }

  NarrowFloat() = default;
  OPVET_HOST_DEVICE NarrowFloat(double value) : bits(static_cast<Bits>(detail::encode(format(), value))) {}
  OPVET_HOST_DEVICE operator float() const { return static_cast<float>(detail::decode(format(), bits)); }

  Bits bits;
};

using float16 = NarrowFloat<DType::float16, std::uint16_t, 5, 10, 15, detail::Specials::ieee>;
using bfloat16 = NarrowFloat<DType::bfloat16, std::uint16_t, 8, 7, 127, detail::Specials::ieee>;
using float8_e4m3fn = NarrowFloat<DType::float8_e4m3fn, std::uint8_t, 4, 3, 7, detail::Specials::all_ones>;
using float8_e4m3fnuz = NarrowFloat<DType::float8_e4m3fnuz, std::uint8_t, 4, 3, 8, detail::Specials::negative_zero>;
using float8_e5m2 = NarrowFloat<DType::float8_e5m2, std::uint8_t, 5, 2, 15, detail::Specials::ieee>;
using float8_e5m2fnuz = NarrowFloat<DType::float8_e5m2fnuz, std::uint8_t, 5, 2, 16, detail::Specials::negative_zero>;
using float8_e8m0fnu = NarrowFloat<DType::float8_e8m0fnu, std::uint8_t, 8, 0, 127, detail::Specials::all_ones>;
using float4_e2m1fn = NarrowFloat<DType::float4_e2m1fn, std::uint8_t, 2, 1, 1, detail::Specials::none>;

/// The dtype of a C++ type. Specialise it for a type of your own, such as `__half` or `Eigen::bfloat16`.
template <class T>
struct DTypeOf;

template <DType Type>
using DTypeIs = std::integral_constant<DType, Type>;

template <class T>
  requires std::is_same_v<decltype(T::dtype), const DType>
struct DTypeOf<T> : DTypeIs<T::dtype> {};

template <class T>
  requires std::is_integral_v<T>
struct DTypeOf<T> : DTypeIs<static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? DType::int8 : DType::uint8) +
                                               (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4))> {};

template <>
struct DTypeOf<bool> : DTypeIs<DType::boolean> {};
template <>
struct DTypeOf<float> : DTypeIs<DType::float32> {};
template <>
struct DTypeOf<double> : DTypeIs<DType::float64> {};
template <>
struct DTypeOf<std::complex<float>> : DTypeIs<DType::complex64> {};
template <>
struct DTypeOf<std::complex<double>> : DTypeIs<DType::complex128> {};

template <class T>
concept Element = requires { DTypeOf<std::remove_cv_t<T>>::value; };

template <Element T>
inline constexpr DType dtype_of = DTypeOf<std::remove_cv_t<T>>::value;

/// Calls `visitor(std::type_identity<T>{})` with the C++ type of `dtype`.
template <class Visitor>
decltype(auto) visit(DType dtype, Visitor&& visitor) {
  using std::type_identity;
  // clang-format off
  switch (dtype) {
    case DType::boolean: return visitor(type_identity<bool>{});
    case DType::int8: return visitor(type_identity<std::int8_t>{});
    case DType::int16: return visitor(type_identity<std::int16_t>{});
    case DType::int32: return visitor(type_identity<std::int32_t>{});
    case DType::int64: return visitor(type_identity<std::int64_t>{});
    case DType::uint8: return visitor(type_identity<std::uint8_t>{});
    case DType::uint16: return visitor(type_identity<std::uint16_t>{});
    case DType::uint32: return visitor(type_identity<std::uint32_t>{});
    case DType::uint64: return visitor(type_identity<std::uint64_t>{});
    case DType::float4_e2m1fn: return visitor(type_identity<float4_e2m1fn>{});
    case DType::float8_e4m3fn: return visitor(type_identity<float8_e4m3fn>{});
    case DType::float8_e4m3fnuz: return visitor(type_identity<float8_e4m3fnuz>{});
    case DType::float8_e5m2: return visitor(type_identity<float8_e5m2>{});
    case DType::float8_e5m2fnuz: return visitor(type_identity<float8_e5m2fnuz>{});
    case DType::float8_e8m0fnu: return visitor(type_identity<float8_e8m0fnu>{});
    case DType::float16: return visitor(type_identity<float16>{});
    case DType::bfloat16: return visitor(type_identity<bfloat16>{});
    case DType::float32: return visitor(type_identity<float>{});
    case DType::float64: return visitor(type_identity<double>{});
    case DType::complex64: return visitor(type_identity<std::complex<float>>{});
    case DType::complex128: return visitor(type_identity<std::complex<double>>{});
  }
  // clang-format on
  __builtin_unreachable();
}

}  // namespace opvet
