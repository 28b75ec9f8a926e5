#include "compare/vector_loops.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "tensor/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compare/vector_loops.cpp"
#include <hwy/foreach_target.h>

#include "tensor/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opvet::HWY_NAMESPACE {
namespace {

using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;
constexpr Doubles doubles;
constexpr double largest = std::numeric_limits<double>::max();

HWY_INLINE hn::Mask<Doubles> finite(Vector magnitude) { return hn::Le(magnitude, hn::Set(doubles, largest)); }

void real_errors(const double* actual, const double* expected, std::size_t count, bool equal_nan, double* error,
                 double* magnitude) {
  for (std::size_t i = 0; i < count; i += hn::Lanes(doubles)) {
    const Vector a = hn::Load(doubles, actual + i);
    const Vector e = hn::Load(doubles, expected + i);
    auto same = hn::Eq(a, e);
    if (equal_nan) same = hn::Or(same, hn::And(hn::IsNaN(a), hn::IsNaN(e)));
    hn::Store(hn::IfThenZeroElse(same, hn::Abs(hn::Sub(a, e))), doubles, error + i);
    hn::Store(hn::IfThenElseZero(finite(hn::Abs(e)), hn::Abs(e)), doubles, magnitude + i);
  }
}

/// Scaled so that no square overflows or vanishes. NaN if a part is not finite.
HWY_INLINE Vector modulus(Vector x, Vector y) {
  const Vector high = hn::Max(hn::Abs(x), hn::Abs(y));
  const Vector ratio =
      hn::IfThenZeroElse(hn::Eq(high, hn::Zero(doubles)), hn::Div(hn::Min(hn::Abs(x), hn::Abs(y)), high));
  const Vector nan = hn::Add(hn::Sub(x, x), hn::Sub(y, y));
  return hn::Add(hn::Mul(high, hn::Sqrt(hn::Add(hn::Set(doubles, 1), hn::Mul(ratio, ratio)))), nan);
}

void complex_errors(const double* actual, const double* expected, std::size_t count, double* error, double* magnitude) {
  for (std::size_t i = 0; i < count; i += hn::Lanes(doubles)) {
    Vector actual_real, actual_imaginary, real, imaginary;
    hn::LoadInterleaved2(doubles, actual + 2 * i, actual_real, actual_imaginary);
    hn::LoadInterleaved2(doubles, expected + 2 * i, real, imaginary);
    const Vector size = modulus(real, imaginary);
    const Vector distance = modulus(hn::Sub(actual_real, real), hn::Sub(actual_imaginary, imaginary));
    hn::Store(hn::Add(distance, hn::Sub(size, size)), doubles, error + i);
    hn::Store(hn::IfThenElseZero(finite(size), size), doubles, magnitude + i);
  }
}

/// ulp_distance in vectors.
template <class Bits>
void ulps_as(const void* actual, const void* expected, std::uint64_t sign_bit, std::size_t count, double* ulps) {
  for_each_vector<double>(count, [=](auto d, std::size_t i) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(d)> du;
    const auto sign = hn::Set(du, sign_bit);
    const auto magnitude = hn::Set(du, sign_bit - 1);
    const auto a = load_bits(du, static_cast<const Bits*>(actual) + i);
    const auto e = load_bits(du, static_cast<const Bits*>(expected) + i);
    const auto difference = hn::Sub(hn::And(a, magnitude), hn::And(e, magnitude));
    const auto gap = hn::BitCast(du, hn::Abs(hn::BitCast(hn::RebindToSigned<decltype(d)>(), difference)));
    const auto distance =
        hn::IfThenElse(hn::TestBit(hn::Xor(a, e), sign), hn::Add(hn::And(a, magnitude), hn::And(e, magnitude)), gap);
    const auto whole = hn::Set(d, 0x1p52);
    const auto exactly = [&](auto small) HWY_ATTR { return hn::Sub(hn::Or(hn::BitCast(d, small), whole), whole); };
    if constexpr (sizeof(Bits) < 8) {
      hn::StoreU(exactly(distance), d, ulps + i);
    } else {
      const auto low = exactly(hn::And(distance, hn::Set(du, 0xFFFFFFFF)));
      hn::StoreU(hn::MulAdd(exactly(hn::ShiftRight<32>(distance)), hn::Set(d, 0x1p32), low), d, ulps + i);
    }
  });
}

void ulp_errors(const void* actual, const void* expected, std::size_t width, std::uint64_t sign_bit, std::size_t count,
                double* ulps) {
  if (width == 1) return ulps_as<std::uint8_t>(actual, expected, sign_bit, count, ulps);
  if (width == 2) return ulps_as<std::uint16_t>(actual, expected, sign_bit, count, ulps);
  if (width == 4) return ulps_as<std::uint32_t>(actual, expected, sign_bit, count, ulps);
  ulps_as<std::uint64_t>(actual, expected, sign_bit, count, ulps);
}

template <class Bits>
double max_ulps_as(const Bits* actual, const Bits* expected, Bits infinity, std::size_t count) {
  const hn::ScalableTag<Bits> d;
  const hn::RebindToSigned<decltype(d)> di;
  const auto sign = hn::Set(d, Bits{1} << (8 * sizeof(Bits) - 1));
  const auto top = hn::Set(di, infinity);
  auto most = hn::Zero(d);
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto a = hn::LoadU(d, actual + i);
    const auto e = hn::LoadU(d, expected + i);
    const auto high = hn::Max(hn::AndNot(sign, a), hn::AndNot(sign, e));
    const auto low = hn::Min(hn::AndNot(sign, a), hn::AndNot(sign, e));
    const auto distance = hn::IfThenElse(hn::TestBit(hn::Xor(a, e), sign), hn::Add(high, low), hn::Sub(high, low));
    most = hn::Max(most, hn::IfThenElseZero(hn::RebindMask(d, hn::Lt(hn::BitCast(di, high), top)), distance));
  }
  return hn::GetLane(hn::MaxOfLanes(d, most));
}

double max_ulps(const void* actual, const void* expected, std::size_t width, std::uint32_t infinity,
                std::size_t count) {
  using U16 = std::uint16_t;
  using U32 = std::uint32_t;
  if (width == 2)
    return max_ulps_as<U16>(static_cast<const U16*>(actual), static_cast<const U16*>(expected), infinity, count);
  return max_ulps_as<U32>(static_cast<const U32*>(actual), static_cast<const U32*>(expected), infinity, count);
}

void finite_ulps(const double* error, const double* ulps, std::size_t count, double* distance) {
  for (std::size_t i = 0; i < count; i += hn::Lanes(doubles)) {
    const Vector off = hn::Load(doubles, error + i);
    const auto counts = hn::And(finite(off), hn::Gt(off, hn::Zero(doubles)));
    hn::Store(hn::IfThenElse(counts, hn::Load(doubles, ulps + i), off), doubles, distance + i);
  }
}

using EightPositions = Position __attribute__((vector_size(16)));

/// The set bits of each byte. Listing by table takes no branch that depends on the data.
constexpr auto set_bits = [] {
  std::array<std::array<Position, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned rest = byte, i = 0; rest != 0; rest &= rest - 1) table[byte][i++] = std::countr_zero(rest);
  }
  return table;
}();

/// A tolerance in vectors.
struct Bound {
  HWY_INLINE explicit Bound(Tolerance tolerance)
      : rtol(hn::Set(doubles, tolerance.rtol)), atol(hn::Set(doubles, tolerance.atol)) {}
  [[nodiscard]] HWY_INLINE Vector at(Vector magnitude) const { return hn::MulAdd(magnitude, rtol, atol); }

  Vector rtol;
  Vector atol;
};

Suspects suspects(const double* distance, const double* magnitude, std::size_t count, Tolerance lower, Tolerance upper,
                  Position* positions) {
  const Bound low(lower);
  const Bound high(upper);
  Vector doubtful = hn::Zero(doubles);
  std::size_t found = 0;
  EightPositions first = {};
  for (std::size_t group = 0; group < count; group += 8, first += 8) {
    unsigned bits = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 8; i += hn::Lanes(doubles)) {
      const Vector size = hn::Load(doubles, magnitude + group + i);
      const Vector off = hn::Load(doubles, distance + group + i);
      const auto suspect =
          hn::Not(hn::Le(off, hn::Min(hn::Max(low.at(size), hn::Zero(doubles)), hn::Set(doubles, largest / 2))));
      const auto wrong = hn::And(hn::Gt(off, high.at(size)), finite(off));
      doubtful = hn::Or(doubtful, hn::VecFromMask(doubles, hn::Xor(wrong, suspect)));
      std::array<std::uint8_t, 8> mask;
      hn::StoreMaskBits(doubles, suspect, mask.data());
      bits |= unsigned{mask[0]} << i;
    }
    EightPositions listed;
    std::memcpy(&listed, set_bits[bits].data(), sizeof(listed));
    listed += first;
    std::memcpy(positions + found, &listed, sizeof(listed));
    found += std::popcount(bits);
  }
  return {found, hn::AllFalse(doubles, hn::MaskFromVec(doubtful))};
}

bool all_below(const double* distance, const double* magnitude, std::size_t count,
               std::span<const Tolerance, 3> limits) {
  const Bound first(limits[0]);
  const Bound second(limits[1]);
  const Bound third(limits[2]);
  Vector beyond = hn::Zero(doubles);
  for (std::size_t i = 0; i < count; i += hn::Lanes(doubles)) {
    const Vector size = hn::Load(doubles, magnitude + i);
    const Vector limit =
        hn::Min(hn::Min(first.at(size), second.at(size)), hn::Min(third.at(size), hn::Set(doubles, largest)));
    beyond = hn::Or(beyond, hn::IfThenZeroElse(hn::Le(hn::Load(doubles, distance + i), limit), hn::Set(doubles, 1)));
  }
  return hn::AllTrue(doubles, hn::Eq(beyond, hn::Zero(doubles)));
}

void totals_of(const double* error, const double* magnitude, const double* ulps, std::size_t count,
               ErrorTotals& totals) {
  Vector squared_error = hn::Zero(doubles), squared_magnitude = squared_error;
  Vector max_error = squared_error, max_magnitude = squared_error, most_ulps = squared_error;
  for (std::size_t i = 0; i < count; i += hn::Lanes(doubles)) {
    const Vector raw = hn::Load(doubles, error + i);
    const auto counts = finite(raw);
    const Vector off = hn::IfThenElseZero(counts, raw);
    const Vector size = hn::IfThenElseZero(counts, hn::Load(doubles, magnitude + i));
    squared_error = hn::MulAdd(off, off, squared_error);
    squared_magnitude = hn::MulAdd(size, size, squared_magnitude);
    max_error = hn::Max(max_error, off);
    max_magnitude = hn::Max(max_magnitude, size);
    if (ulps == nullptr) continue;
    most_ulps = hn::Max(most_ulps, hn::IfThenElseZero(hn::Gt(off, hn::Zero(doubles)), hn::Load(doubles, ulps + i)));
  }
  totals.squared_error += hn::GetLane(hn::SumOfLanes(doubles, squared_error));
  totals.squared_magnitude += hn::GetLane(hn::SumOfLanes(doubles, squared_magnitude));
  totals.max_error = std::max(totals.max_error, hn::GetLane(hn::MaxOfLanes(doubles, max_error)));
  totals.max_magnitude = std::max(totals.max_magnitude, hn::GetLane(hn::MaxOfLanes(doubles, max_magnitude)));
  totals.max_ulps = std::max(totals.max_ulps, hn::GetLane(hn::MaxOfLanes(doubles, most_ulps)));
}

}  // namespace
}  // namespace opvet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opvet {
namespace {

HWY_EXPORT(real_errors);
HWY_EXPORT(complex_errors);
HWY_EXPORT(ulp_errors);
HWY_EXPORT(max_ulps);
HWY_EXPORT(finite_ulps);
HWY_EXPORT(suspects);
HWY_EXPORT(all_below);
HWY_EXPORT(totals_of);

}  // namespace

void measure_real(const double* actual, const double* expected, std::size_t count, bool equal_nan, double* error,
                  double* magnitude) {
  HWY_DYNAMIC_DISPATCH(real_errors)(actual, expected, count, equal_nan, error, magnitude);
}

void measure_complex(const double* actual, const double* expected, std::size_t count, double* error,
                     double* magnitude) {
  HWY_DYNAMIC_DISPATCH(complex_errors)(actual, expected, count, error, magnitude);
}

void measure_ulps(const void* actual, const void* expected, std::size_t width, std::uint64_t sign_bit,
                  std::size_t count, double* ulps) {
  HWY_DYNAMIC_DISPATCH(ulp_errors)(actual, expected, width, sign_bit, count, ulps);
}

double largest_ulps(const void* actual, const void* expected, std::size_t width, std::uint32_t infinity,
                    std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(max_ulps)(actual, expected, width, infinity, count);
}

void ulps_where_finite(const double* error, const double* ulps, std::size_t count, double* distance) {
  HWY_DYNAMIC_DISPATCH(finite_ulps)(error, ulps, count, distance);
}

Suspects find_suspects(const double* distance, const double* magnitude, std::size_t count, Tolerance lower,
                       Tolerance upper, Position* positions) {
  return HWY_DYNAMIC_DISPATCH(suspects)(distance, magnitude, count, lower, upper, positions);
}

bool all_within(const double* distance, const double* magnitude, std::size_t count,
                std::span<const Tolerance, 3> limits) {
  return HWY_DYNAMIC_DISPATCH(all_below)(distance, magnitude, count, limits);
}

void add_to_totals(const double* error, const double* magnitude, const double* ulps, std::size_t count,
                   ErrorTotals& totals) {
  HWY_DYNAMIC_DISPATCH(totals_of)(error, magnitude, ulps, count, totals);
}

}  // namespace opvet
#endif
