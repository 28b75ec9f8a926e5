#include "compare/block.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "compare/screens.hpp"
#include "tensor/convert.hpp"
#include "tensor/float_format.hpp"

namespace opvet {
namespace {

constexpr double whole_limit = 0x1p53;  // Doubles hold every integer below this.

bool is_wide_integer(DType dtype) { return dtype == DType::int64 || dtype == DType::uint64; }
std::size_t padded(std::size_t count) { return (count + lane_padding - 1) / lane_padding * lane_padding; }

/// Moves a tolerance up or down by more than a block's measures can be off, underflow included.
Tolerance moved(Tolerance tolerance, double direction) {
  const double factor = 1 + direction * 0x1p-46;
  const double underflow = std::numeric_limits<double>::min() * (1 + tolerance.rtol);
  return {tolerance.rtol * factor, tolerance.atol * factor + direction * underflow};
}

}  // namespace

Number read_number(const void* element, DType dtype) {
  if (dtype == DType::int64) return integer_number(*static_cast<const std::int64_t*>(element));
  if (dtype == DType::uint64) return integer_number(*static_cast<const std::uint64_t*>(element));
  if (dtype == DType::float32) return {*static_cast<const float*>(element)};
  std::array<double, 2> parts{};
  to_double(element, dtype, 1, parts.data());
  return {parts[0], parts[1]};
}

BlockJudge::BlockJudge(const Rule& rule, DType actual, DType expected)
    : rule_(rule),
      actual_dtype_(actual),
      expected_dtype_(expected),
      actual_width_(size_of(actual)),
      expected_width_(size_of(expected)),
      parts_(is_complex(actual) || is_complex(expected) ? 2 : 1) {
  const auto [rtol, atol] = rule.tolerance;
  const bool exact = rule.kind != Rule::Kind::tolerance ||
                     (!is_inexact(actual) && !is_inexact(expected) && rtol == 0 && atol < whole_limit);
  lower_ = exact ? rule.tolerance : moved(rule.tolerance, -1);
  upper_ = exact ? rule.tolerance : moved(rule.tolerance, +1);
}

Run BlockJudge::slice(Run run, std::size_t first, std::size_t most) const {
  return {run.actual + first * actual_width_, run.expected + first * expected_width_,
          std::min(most, run.count - first)};
}

void BlockJudge::prefetch(Run run) const {
  for (std::size_t at = 0; at < run.count * actual_width_; at += 64) __builtin_prefetch(run.actual + at);
  for (std::size_t at = 0; at < run.count * expected_width_; at += 64) __builtin_prefetch(run.expected + at);
}

bool BlockJudge::passes_screen(Run run) const {
  const DType dtype = actual_dtype_;
  if (dtype != expected_dtype_) return false;
  if (!is_inexact(dtype) || rule_.kind == Rule::Kind::bitwise) {
    if (std::memcmp(run.actual, run.expected, run.count * actual_width_) != 0) return false;
    if (!is_inexact(dtype) || rule_.equal_nan) return true;
  }
  if (actual_width_ == 1) {
    const double ulps = rule_.kind == Rule::Kind::ulp ? std::min(rule_.tolerance.atol, 255.0) : 0;
    return screen_bytes(run.actual, run.expected, minifloat_of(dtype), run.count, static_cast<std::uint8_t>(ulps));
  }
  Tolerance tolerance = rule_.kind == Rule::Kind::tolerance ? rule_.tolerance : Tolerance();
  // If each part is within this, then by the triangle inequality the modulus is within the whole tolerance.
  if (parts_ == 2) tolerance.atol *= 0.7;
  return screen_floats(run.actual, run.expected, real_dtype(dtype), run.count * parts_, tolerance);
}

bool BlockJudge::all_pass(Run run) {
  constexpr std::size_t screened = 16 * block_size;
  for (std::size_t first = 0; first < run.count; first += screened) {
    const Run part = slice(run, first, screened);
    if (passes_screen(part)) continue;
    for (std::size_t at = 0; at < part.count; at += block_size) {
      if (!judge(slice(part, at, block_size)).empty()) return false;
    }
  }
  return true;
}

void BlockJudge::widen(const std::byte* from, DType dtype, Parts& out) const {
  to_double(from, dtype, block_.count, out.data());
  if (parts_ == 2 && !is_complex(dtype)) {
    for (std::size_t i = block_.count; i-- > 0;) {
      out[2 * i] = out[i];
      out[2 * i + 1] = 0;
    }
  }
  std::fill(out.begin() + block_.count * parts_, out.begin() + padded(block_.count) * parts_, 0);
}

void BlockJudge::measure_errors() {
  widen(block_.actual, actual_dtype_, actual_);
  widen(block_.expected, expected_dtype_, expected_);
  const std::size_t count = padded(block_.count);
  if (parts_ == 1) {
    measure_real(actual_.data(), expected_.data(), count, rule_.equal_nan, error_.data(), magnitude_.data());
  } else {
    measure_complex(actual_.data(), expected_.data(), count, error_.data(), magnitude_.data());
  }
  if (parts_ == 2 || is_wide_integer(actual_dtype_) || is_wide_integer(expected_dtype_)) mend_errors();
}

/// Measures again what the vector loops cannot: integers that doubles round, and complex numbers that are not finite.
void BlockJudge::mend_errors() {
  const bool integers = is_wide_integer(actual_dtype_) || is_wide_integer(expected_dtype_);
  const Tolerance safe = integers ? Tolerance{-1, whole_limit / 2} : Tolerance{0, HUGE_VAL};
  if (all_within(error_.data(), magnitude_.data(), padded(block_.count), std::array{safe, safe, safe})) return;
  for (std::size_t i = 0; i < block_.count; ++i) {
    if (error_[i] < safe.atol + safe.rtol * magnitude_[i]) continue;
    const Number a = actual(i);
    const Number e = expected(i);
    if (is_same(a, e, rule_.equal_nan)) {
      error_[i] = 0;
    } else if (integers && std::isfinite(error_[i])) {
      const double real = std::abs((a.real - e.real) + (a.rest - e.rest));
      error_[i] = parts_ == 1 ? real : std::hypot(real, a.imaginary - e.imaginary);
    }
  }
}

/// Where the dtypes differ, both sides are rounded to the coarser one. A complex number counts its worse part.
void BlockJudge::count_ulps() {
  const DType dtype = real_dtype(coarser(actual_dtype_, expected_dtype_));
  if (!is_inexact(dtype)) {
    std::copy_n(error_.begin(), padded(block_.count), ulps_.begin());
    return;
  }
  const std::size_t width = size_of(dtype);
  const std::uint64_t sign_bit = sign_bit_of(dtype);
  const std::size_t count = block_.count * parts_;
  if (actual_dtype_ == expected_dtype_) {
    measure_ulps(block_.actual, block_.expected, width, sign_bit, count, ulps_.data());
  } else {
    alignas(64) std::array<std::byte, sizeof(Parts)> actual_bits, expected_bits;
    from_double({actual_.data(), count}, dtype, actual_bits.data());
    from_double({expected_.data(), count}, dtype, expected_bits.data());
    measure_ulps(actual_bits.data(), expected_bits.data(), width, sign_bit, count, ulps_.data());
    const auto [bottom, top] = finite_range(dtype);
    for (std::size_t i = 0; i < count; ++i) {
      if (std::max(actual_[i], expected_[i]) >= top || std::min(actual_[i], expected_[i]) <= bottom)
        ulps_[i] = HUGE_VAL;
    }
  }
  if (parts_ == 2) {
    for (std::size_t i = 0; i < block_.count; ++i) ulps_[i] = std::max(ulps_[2 * i], ulps_[2 * i + 1]);
  }
  std::fill(ulps_.begin() + block_.count, ulps_.begin() + padded(block_.count), 0);
}

void BlockJudge::measure_distances() {
  distance_ = rule_.kind == Rule::Kind::tolerance ? error_.data() : own_distance_.data();
  if (rule_.kind == Rule::Kind::ulp) {
    count_ulps();
    ulps_where_finite(error_.data(), ulps_.data(), padded(block_.count), own_distance_.data());
  } else if (rule_.kind == Rule::Kind::bitwise) {
    std::copy_n(error_.begin(), padded(block_.count), own_distance_.begin());
    for (std::size_t i = 0; i < block_.count; ++i) {
      const Run one = slice(block_, i, 1);
      if (error_[i] == 0 && std::memcmp(one.actual, one.expected, actual_width_) != 0) {
        own_distance_[i] = std::numeric_limits<double>::min();
      }
    }
  }
}

bool BlockJudge::is_wrong(std::size_t i) const {
  const bool finite = std::isfinite(distance_[i]);
  if (finite && distance_[i] > upper_.atol + upper_.rtol * magnitude_[i]) return true;
  if (rule_.kind == Rule::Kind::tolerance) return !is_close(actual(i), expected(i), rule_.tolerance, rule_.equal_nan);
  // Finite values too, far apart or huge, can have an error that overflows.
  return rule_.kind == Rule::Kind::bitwise || ulps_[i] > rule_.tolerance.atol || !is_finite(actual(i)) ||
         !is_finite(expected(i));
}

std::span<const Position> BlockJudge::judge(Run block) {
  block_ = block;
  measure_errors();
  measure_distances();
  const Suspects suspects =
      find_suspects(distance_, magnitude_.data(), padded(block.count), lower_, upper_, positions_.data());
  const std::span positions(positions_.data(), suspects.count);
  if (suspects.all_wrong) return positions;
  return {positions.begin(),
          std::remove_if(positions.begin(), positions.end(), [this](Position i) { return !is_wrong(i); })};
}

bool BlockJudge::is_within(std::span<const Tolerance, 3> limits) const {
  return all_within(distance_, magnitude_.data(), padded(block_.count), limits);
}

void BlockJudge::add_to(ErrorTotals& totals) {
  const DType dtype = actual_dtype_;
  const double* ulps = ulps_.data();
  if (dtype == expected_dtype_ && dtype >= DType::float16 && dtype <= DType::float32 && block_.count % 32 == 0) {
    const std::uint32_t infinity = dtype == DType::float32 ? 0x7F800000 : minifloat_of(dtype).largest() + 1;
    totals.max_ulps =
        std::max(totals.max_ulps, largest_ulps(block_.actual, block_.expected, actual_width_, infinity, block_.count));
    ulps = nullptr;
  } else if (rule_.kind != Rule::Kind::ulp) {
    count_ulps();
  }
  add_to_totals(error_.data(), magnitude_.data(), ulps, padded(block_.count), totals);
}

}  // namespace opvet
