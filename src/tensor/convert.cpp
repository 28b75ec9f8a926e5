#include "tensor/convert.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "tensor/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/convert.cpp"
#include <hwy/foreach_target.h>

#include "tensor/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opvet::HWY_NAMESPACE {
namespace {

template <class From, class To>
void cast_all(const void* from, std::size_t count, To* out) {
  for_each_lane(count, [=](std::size_t i) HWY_ATTR { out[i] = static_cast<To>(static_cast<const From*>(from)[i]); });
}

template <class Half>
void widen_halves(const void* from, std::size_t count, double* out) {
  for_each_vector<double>(count, [=](auto d, std::size_t i) HWY_ATTR {
    hn::StoreU(hn::PromoteTo(d, load(hn::Rebind<float, decltype(d)>(), static_cast<const Half*>(from) + i)), d,
               out + i);
  });
}

/// Returns false for the one-byte floats, which are looked up instead.
bool widen(const void* from, DType dtype, std::size_t count, double* out) {
  // clang-format off
  switch (dtype) {
    case DType::int8: cast_all<std::int8_t>(from, count, out); return true;
    case DType::int16: cast_all<std::int16_t>(from, count, out); return true;
    case DType::int32: cast_all<std::int32_t>(from, count, out); return true;
    case DType::int64: cast_all<std::int64_t>(from, count, out); return true;
    case DType::uint8: cast_all<std::uint8_t>(from, count, out); return true;
    case DType::uint16: cast_all<std::uint16_t>(from, count, out); return true;
    case DType::uint32: cast_all<std::uint32_t>(from, count, out); return true;
    case DType::uint64: cast_all<std::uint64_t>(from, count, out); return true;
    case DType::float16: widen_halves<hwy::float16_t>(from, count, out); return true;
    case DType::bfloat16: widen_halves<hwy::bfloat16_t>(from, count, out); return true;
    case DType::float32: cast_all<float>(from, count, out); return true;
    case DType::float64: std::memcpy(out, from, count * sizeof(double)); return true;
    default: return false;
  }
  // clang-format on
}

/// detail::encode for the 16-bit formats, without branches.
template <class Half>
void narrow_to_halves(const double* values, std::size_t count, std::uint16_t* out) {
  constexpr detail::Minifloat format = Half::format();
  constexpr unsigned dropped = 52 - format.mantissa_bits;
  constexpr std::uint64_t smallest_normal = std::uint64_t{1024 - format.bias} << 52;
  const double overflow = detail::power_of_two(format.bias + 1);
  for_each_vector<double>(count, [=](auto d, std::size_t i) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(d)> du;
    const hn::Rebind<std::uint16_t, decltype(d)> halves;
    const auto value = hn::LoadU(d, values + i);
    const auto bounded = hn::Min(hn::Abs(value), hn::Set(d, overflow));
    const auto normal = hn::Max(bounded, hn::BitCast(d, hn::Set(du, smallest_normal)));
    const auto binade = hn::And(hn::BitCast(du, normal), hn::Set(du, std::uint64_t{0x7FF} << 52));
    // Adding a number whose last place is the format's makes the hardware round there.
    const auto anchor = hn::Add(binade, hn::Set(du, std::uint64_t{dropped} << 52));
    const auto significand = hn::Sub(hn::BitCast(du, hn::Add(bounded, hn::BitCast(d, anchor))), anchor);
    const auto exponent = hn::ShiftRight<dropped>(hn::Sub(binade, hn::Set(du, smallest_normal)));
    const auto sign = hn::ShiftLeft<15>(hn::ShiftRight<63>(hn::BitCast(du, value)));
    const auto pattern = hn::IfThenElse(hn::RebindMask(du, hn::IsNaN(value)), hn::Set(du, 0x7FFF),
                                        hn::Or(sign, hn::Add(significand, exponent)));
    hn::StoreU(hn::TruncateTo(halves, pattern), halves, out + i);
  });
}

/// Returns false for the dtypes that have no vector loop.
bool narrow(const double* values, std::size_t count, DType dtype, void* out) {
  // clang-format off
  switch (dtype) {
    case DType::float16: narrow_to_halves<float16>(values, count, static_cast<std::uint16_t*>(out)); return true;
    case DType::bfloat16: narrow_to_halves<bfloat16>(values, count, static_cast<std::uint16_t*>(out)); return true;
    case DType::float32: cast_all<double>(values, count, static_cast<float*>(out)); return true;
    case DType::float64: std::memmove(out, values, count * sizeof(double)); return true;
    default: return false;
  }
  // clang-format on
}

}  // namespace
}  // namespace opvet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opvet {
namespace {

HWY_EXPORT(widen);
HWY_EXPORT(narrow);

template <class T>
void look_up(const std::uint8_t* from, std::size_t count, double* out) {
  static const std::array<double, 256> values = [] {
    std::array<double, 256> table{};
    for (std::uint32_t bits = 0; bits < table.size(); ++bits) {
      if constexpr (std::is_same_v<T, bool>) {
        table[bits] = bits == 0 ? 0 : 1;
      } else {
        table[bits] = detail::decode(T::format(), bits);
      }
    }
    return table;
  }();
  for (std::size_t i = 0; i < count; ++i) out[i] = values[from[i]];
}

template <class T>
T rounded_to(double value) {
  if constexpr (is_integer(dtype_of<T>)) {
    using Limits = std::numeric_limits<T>;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    return std::isnan(value) ? 0 : static_cast<T>(std::rint(value));
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace

void to_double(const void* from, DType dtype, std::size_t count, double* out) {
  if (count == 0) return;
  if (HWY_DYNAMIC_DISPATCH(widen)(from, real_dtype(dtype), is_complex(dtype) ? 2 * count : count, out)) return;
  visit(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (sizeof(T) == 1 && !is_integer(dtype_of<T>))
      look_up<T>(static_cast<const std::uint8_t*>(from), count, out);
  });
}

void to_double(const TensorView& from, double* out) {
  const auto count = static_cast<std::size_t>(from.size());
  const bool aligned = std::bit_cast<std::uintptr_t>(from.data) % size_of(real_dtype(from.dtype)) == 0;
  if (aligned && from.is_contiguous() && from.encoding.is_plain()) {
    to_double(from.data, from.dtype, count, out);
  } else {
    to_double(copy_of(from).data(), from.dtype, count, out);
  }
}

void from_double(std::span<const double> values, DType dtype, void* out) {
  if (values.empty() || HWY_DYNAMIC_DISPATCH(narrow)(values.data(), values.size(), real_dtype(dtype), out)) return;
  visit(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (sizeof(T) == 1 || std::is_integral_v<T>)
      std::ranges::transform(values, static_cast<T*>(out), rounded_to<T>);
  });
}

}  // namespace opvet
#endif
