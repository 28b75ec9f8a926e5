#include <algorithm>
#include <cmath>
#include <limits>

#include "check/inputs/families.hpp"
#include "check/problem/misuse.hpp"
#include "check/problem/numbers.hpp"

namespace opvet::vetting {
namespace {

using enum Family;

/// Holds any 64-bit integer, signed or not.
using Wide = __int128;

/// Inclusive.
struct Span {
  Wide least;
  Wide most;

  [[nodiscard]] Wide at(std::uint64_t bits) const {
    return least + static_cast<Wide>((static_cast<unsigned __int128>(most - least + 1) * bits) >> 64);
  }
};

Span allowed_span(const Draw& draw, Span dtype) {
  const auto limited = [&](long double bound) {
    return static_cast<Wide>(std::clamp(std::ceil(bound), -0x1p65L, 0x1p65L));
  };
  const Span span = {draw.low ? std::max(dtype.least, limited(*draw.low)) : dtype.least,
                     draw.high ? std::min(dtype.most, limited(*draw.high) - 1) : dtype.most};
  require(span.least <= span.most, "{} has no value in the given range", name(draw.dtype));
  return span;
}

Span family_span(const Draw& draw, Span allowed, Dice& dice) {
  // The first integer that the float of the same width cannot hold.
  const Wide inexact = Wide{1} << (size_of(draw.dtype) == 8 ? 53 : 24);
  const Wide quarter = (allowed.most - allowed.least) / 4;
  Span wanted = draw.low && draw.high ? allowed : Span{-100, 100};
  if (draw.family == positive) wanted.least = 1;
  if (draw.family == negative) wanted.most = -1;
  if (draw.family == tiny || draw.family == few) wanted = {-3, 3};
  if (draw.family == wide || draw.family == large || draw.family == binades) wanted = allowed;
  if (draw.family == large_positive) wanted = {allowed.most - quarter, allowed.most};
  if (draw.family == large_negative) wanted = {allowed.least, allowed.least + quarter};
  if (draw.family == offset) wanted = {inexact, inexact + 100};
  if (draw.family == constant) wanted.least = wanted.most = wanted.at(dice.bits());
  if (draw.family == ones) wanted = {1, 1};
  if (draw.family == zeros) wanted = {0, 0};
  const Span both = {std::max(wanted.least, allowed.least), std::min(wanted.most, allowed.most)};
  return both.least <= both.most ? both : allowed;
}

template <class T>
void fill(std::span<T> values, const Draw& draw, Dice& dice) {
  Span allowed = allowed_span(draw, {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()});
  // The lowest value divided by -1 traps, in the reference as well.
  if (sizeof(T) >= 4 && allowed.least < 0 && !draw.low && draw.magnitudes != Magnitudes::all) ++allowed.least;
  const Span span = family_span(draw, allowed, dice);
  // A zero divisor would make the reference refuse nearly every case, so most families leave zero out.
  const bool declared = draw.low || draw.high || std::is_same_v<T, bool>;
  const bool nonzero = draw.nonzero || (!declared && draw.family != few && draw.family != zeros);
  std::vector<std::uint64_t> bits(values.size());
  fill_bits(dice.stream(), bits);
  for (std::size_t i = 0; i < values.size(); ++i) {
    Wide value = span.at(bits[i]);
    if (draw.family == binades) value = std::clamp(value >> bits[i] % (8 * sizeof(T)), span.least, span.most);
    if (draw.family == halfway && bits[i] % 4 < 2) value = bits[i] % 4 == 0 ? allowed.least : allowed.most;
    if (value == 0 && nonzero) value = allowed.most > 0 ? 1 : allowed.least;
    values[i] = static_cast<T>(value);
  }
}

}  // namespace

Tensor draw_integers(const Draw& draw, Dice& dice) {
  const bool unbounded = !draw.low && !draw.high && !draw.nonzero && is_integer(draw.dtype);
  if (draw.family == patterns && unbounded && size_of(draw.dtype) <= 2) return bit_patterns(draw);
  Tensor tensor(draw.shape, draw.dtype);
  if (tensor.size() == 0) return tensor;
  if (draw.dtype == DType::boolean) {
    Draw mixed = draw;
    if (draw.family != ones && draw.family != zeros) mixed.family = normal;
    fill(tensor.values<bool>(), mixed, dice);
    return tensor;
  }
  visit(draw.dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (is_integer(dtype_of<T>)) fill(tensor.values<T>(), draw, dice);
  });
  return tensor;
}

Tensor bit_patterns(const Draw& draw) {
  Tensor tensor(draw.shape, draw.dtype);
  const std::int64_t count = tensor.size();
  const bool two_bytes = size_of(draw.dtype) == 2;
  const int mask = draw.dtype == DType::float4_e2m1fn ? 0xF : 0xFF;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t pattern = (draw.first_pattern + i) >> draw.pattern_shift;
    if (two_bytes) {
      // An odd factor permutes the patterns, so that a run of them spans every magnitude.
      static_cast<std::uint16_t*>(tensor.data())[i] = static_cast<std::uint16_t>(pattern * 40503);
    } else {
      static_cast<std::uint8_t*>(tensor.data())[i] = static_cast<std::uint8_t>(pattern & mask);
    }
  }
  return tensor;
}

}  // namespace opvet::vetting
