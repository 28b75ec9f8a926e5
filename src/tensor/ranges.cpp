#include "tensor/ranges.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "tensor/float_format.hpp"

namespace opvet {
namespace {

struct Bounds {
  long double low;
  long double high;

  [[noreturn]] void refuse(DType dtype) const {
    throw std::invalid_argument(
        fmt::format("{} has no value that is at least {} and below {}", name(dtype), low, high));
  }
};

Bounds bounds_of(const GenerateOptions& options, DType dtype) {
  Bounds bounds{options.low.value_or(-9), options.high.value_or(is_integer(dtype) ? 10 : 9)};
  if (std::isnan(bounds.low) || std::isnan(bounds.high)) bounds.refuse(dtype);
  // A lone bound beyond the other's default takes that one along.
  if (bounds.low >= bounds.high && !options.high) bounds.high = 2 * bounds.low;
  if (bounds.low >= bounds.high && !options.low) bounds.low = 2 * bounds.high;
  return bounds;
}

}  // namespace

Interval float_interval(const GenerateOptions& options, DType dtype) {
  const Bounds bounds = bounds_of(options, dtype);
  const FloatFormat format = float_format(dtype);
  const double lowest = dtype == DType::float8_e8m0fnu ? format.spacing_at(0) : -format.largest;
  const double low = std::max(static_cast<double>(bounds.low), lowest);
  const double last = std::min(std::nextafter(static_cast<double>(bounds.high), -HUGE_VAL), format.largest);
  if (low > last) bounds.refuse(dtype);
  const Interval interval{.low = low,
                          .high = std::min(static_cast<double>(bounds.high), format.largest),
                          .least = std::ceil(low / format.spacing_at(low)) * format.spacing_at(low),
                          .most = std::floor(last / format.spacing_at(last)) * format.spacing_at(last)};
  if (interval.least > interval.most) bounds.refuse(dtype);
  return interval;
}

IntegerRange integer_range(const GenerateOptions& options, DType dtype) {
  const Bounds bounds = bounds_of(options, dtype);
  const long double values = dtype == DType::boolean ? 2 : std::ldexp(1.0L, static_cast<int>(8 * size_of(dtype)));
  const long double lowest = is_signed_integer(dtype) ? -values / 2 : 0;
  const long double least = std::max(std::ceil(bounds.low), lowest);
  const long double most = std::min(std::ceil(bounds.high), lowest + values) - 1;
  if (least > most) bounds.refuse(dtype);
  return {static_cast<std::uint64_t>(static_cast<__int128>(least)), static_cast<std::uint64_t>(most - least) + 1};
}

}  // namespace opvet
