#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "check/problem/problem.hpp"

namespace opvet::vetting {

/// What the inputs hold. docs/check.md says what each is there to find.
enum class Family : std::uint8_t {
  normal,
  positive,
  negative,
  tiny,
  wide,
  large,
  large_positive,
  large_negative,
  offset,
  few,
  halfway,
  binades,
  constant,
  ones,
  zeros,
  patterns,
  examples,
  nan_head,
  nan_body,
  nan_tail,
  infinities,
};

inline constexpr int family_count = static_cast<int>(Family::infinities) + 1;

[[nodiscard]] std::string_view name(Family family);
[[nodiscard]] constexpr bool is_finite(Family family) { return family < Family::nan_head; }

/// Whether the values are far above 1, where an absolute tolerance that the user gave means little.
[[nodiscard]] constexpr bool is_scaled_up(Family family) {
  return (family >= Family::large && family <= Family::offset) || family == Family::binades ||
         family == Family::patterns;
}

/// How one operand lies in memory.
struct Layout {
  enum Kind : std::uint8_t {
    contiguous,
    transposed,
    channels_last,
    padded,
    strided,
    broadcast,
    shifted,
    huge,
    example
  };

  Kind kind = contiguous;
  std::uint8_t axis = 0;  ///< The one whose stride is 0, or huge.

  auto operator<=>(const Layout&) const = default;
};

[[nodiscard]] std::string name(Layout layout);

/// Row-major with no gaps, whatever its alignment.
[[nodiscard]] constexpr bool is_dense(Layout layout) {
  return layout.kind == Layout::contiguous || layout.kind == Layout::shifted;
}

/// What a case does besides calling the kernel twice.
enum class Probe : std::uint8_t { none, repeats, stale, concurrent, alias };

/// A size for each dimension, and the position of a value for each parameter and variant.
struct Point {
  std::vector<std::int64_t> sizes;
  std::vector<int> choices;

  auto operator<=>(const Point&) const = default;
};

/// All that is needed to run one case again.
struct Case {
  std::size_t build = 0;
  Point point;
  Family family = Family::normal;
  std::vector<Layout> layouts;  ///< Of the inputs, then the outputs.
  bool at_end = false;          ///< The operands touch the guard page after them, not the one before.
  Probe probe = Probe::none;
  std::uint32_t variation = 0;  ///< Which patterns, or which output is aliased.
  std::uint32_t listed = 0;     ///< One more than its position in the `cases` option, or 0.
  std::uint32_t seed = 0;

  auto operator<=>(const Case&) const = default;

  /// Contiguous and page-aligned: a kernel has no reason to decline that.
  [[nodiscard]] bool has_plain_layout() const;
  [[nodiscard]] Case with_plain_layout() const;

  /// Whether some input repeats its values along an axis.
  [[nodiscard]] bool broadcasts() const;
};

/// The values of the signature's variables.
[[nodiscard]] std::vector<std::int64_t> variables(const Problem& problem, const Point& point);

[[nodiscard]] Sizes named_sizes(const Problem& problem, const Point& point);

/// Whether some input has no elements.
[[nodiscard]] bool is_empty(const Problem& problem, const Point& point);

/// The case as far as the assumptions allow it; absent when they rule it out.
[[nodiscard]] std::optional<Case> conform(const Problem& problem, const Assumptions& assumed, Case planned);

/// "x[1, 17] transposed, w[17], stride=2; bfloat16, normal values".
[[nodiscard]] std::string describe(const Problem& problem, const Case& of);

}  // namespace opvet::vetting
