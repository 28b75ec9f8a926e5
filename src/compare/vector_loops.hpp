#pragma once

// The loops that measure a block's errors, each dispatched at run time to the processor's widest vectors.

#include <cstddef>
#include <cstdint>
#include <span>

#include "compare/element.hpp"

namespace opvet {

/// The loops over doubles may read and write up to the next multiple of this.
inline constexpr std::size_t lane_padding = 16;

/// error = |actual - expected|, and 0 where they are the same. magnitude = |expected|, and 0 where it is not finite.
void measure_real(const double* actual, const double* expected, std::size_t count, bool equal_nan, double* error,
                  double* magnitude);

/// The same for pairs of parts, but the error is NaN wherever anything is not finite.
void measure_complex(const double* actual, const double* expected, std::size_t count, double* error, double* magnitude);

/// ulp_distance for floats `width` bytes wide.
void measure_ulps(const void* actual, const void* expected, std::size_t width, std::uint64_t sign_bit,
                  std::size_t count, double* ulps);

/// The largest ulp_distance between finite floats of two or four bytes, whose infinity has these bits. The count is
/// a multiple of 32.
[[nodiscard]] double largest_ulps(const void* actual, const void* expected, std::size_t width, std::uint32_t infinity,
                                  std::size_t count);

/// The ULPs where the error is finite and not 0, and elsewhere the error.
void ulps_where_finite(const double* error, const double* ulps, std::size_t count, double* distance);

/// The number of an element within a block.
using Position = std::uint16_t;

struct Suspects {
  std::size_t count;
  bool all_wrong;  ///< Each has a finite distance beyond `upper`.
};

/// Lists the positions whose distance is not within `lower`, in rising order.
Suspects find_suspects(const double* distance, const double* magnitude, std::size_t count, Tolerance lower,
                       Tolerance upper, Position* positions);

/// Whether every distance is finite and, but for rounding, within all three limits.
[[nodiscard]] bool all_within(const double* distance, const double* magnitude, std::size_t count,
                              std::span<const Tolerance, 3> limits);

/// Over the elements whose error is finite.
struct ErrorTotals {
  double squared_error = 0;
  double squared_magnitude = 0;
  double max_error = 0;
  double max_magnitude = 0;
  double max_ulps = 0;
};

/// `ulps` may be null.
void add_to_totals(const double* error, const double* magnitude, const double* ulps, std::size_t count,
                   ErrorTotals& totals);

}  // namespace opvet
