#include "compare/pattern.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "compare/evidence.hpp"
#include "stats/factorial.hpp"
#include "tensor/standard_arithmetic.hpp"

namespace opvet {
namespace {

/// The logarithm of the chance that `count` elements picked at random from `size` all lie in a part of `volume`.
double log_chance(double count, double volume, double size) {
  using stats::log_factorial;
  return log_factorial(volume) - log_factorial(volume - count) - log_factorial(size) + log_factorial(size - count);
}

/// The wrong elements fill the end of one axis. Some may be right by luck, as where zeros were expected.
std::optional<Pattern> find_tail(const Evidence& evidence) {
  const Shape& shape = evidence.actual.shape;
  const Whereabouts& where = evidence.found.where;
  const auto count = static_cast<double>(where.count());
  const auto size = static_cast<double>(evidence.actual.size());
  std::optional<Pattern> best;
  double best_volume = size;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t start = where.first()[axis];
    const std::int64_t length = shape[axis] - start;
    const double volume = size / static_cast<double>(shape[axis]) * static_cast<double>(length);
    const std::int64_t unreached = shape[axis] - 1 - where.last()[axis];
    const bool reaches_end =
        unreached == 0 ||
        static_cast<double>(unreached) <= std::min(4 * (volume / count - 1), 0.2 * static_cast<double>(length));
    const bool full = count == volume && 2 * volume <= size && size >= 4;
    const bool dense = 4 * count >= volume && log_chance(count, volume, size) < std::log(1e-4);
    if (volume >= best_volume || !reaches_end || !(full || dense)) continue;
    best_volume = volume;
    const std::string_view state = evidence.found.all_zero ? "holds zeros" : "is wrong";
    best = {"tail",
            fmt::format("the tail of axis {}, from {} of {}, {}", axis, start, shape[axis], state),
            {{"axis", axis}, {"start", start}}};
  }
  return best;
}

/// The wrong elements fill a box.
std::optional<Pattern> find_block(const Evidence& evidence) {
  const Shape& shape = evidence.actual.shape;
  const Whereabouts& where = evidence.found.where;
  const auto count = static_cast<double>(where.count());
  double volume = 1;
  double log_places = 0;  // Where else such a box could lie.
  std::vector<std::string> ranges;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t first = where.first()[axis];
    const std::int64_t length = where.last()[axis] + 1 - first;
    volume *= static_cast<double>(length);
    log_places += std::log(static_cast<double>(shape[axis] - length + 1));
    ranges.push_back(length == shape[axis] ? ":"
                     : length == 1         ? std::to_string(first)
                                           : fmt::format("{}:{}", first, first + length));
  }
  if (count < 3 || 2 * count < volume ||
      log_places + log_chance(count, volume, static_cast<double>(evidence.actual.size())) > std::log(2e-3)) {
    return std::nullopt;
  }
  const bool zeros = evidence.found.all_zero;
  return Pattern{zeros ? "zeros" : "tail",
                 fmt::format("the block [{}] {}", fmt::join(ranges, ", "), zeros ? "holds zeros" : "is wrong"),
                 {{"first", where.first()}, {"last", where.last()}}};
}

std::optional<Pattern> find_non_finite(const Evidence& evidence) {
  if (evidence.found.non_finite < evidence.found.where.count()) return std::nullopt;
  const std::optional<Pattern> tail = find_tail(evidence);
  return Pattern{"non-finite", "a NaN or an infinity is the cause each time" + (tail ? "; " + tail->description : "")};
}

std::optional<Pattern> find_nothing_but_zeros(const Evidence& evidence) {
  const auto is_zero = [](const Probe& probe) { return probe.actual == 0.0; };
  const auto expects_zero = [](const Probe& probe) { return probe.expected == 0.0; };
  if (evidence.actual.size() < 2 || !evidence.found.all_zero || !std::ranges::all_of(evidence.anywhere(), is_zero) ||
      std::ranges::all_of(evidence.wrong(), expects_zero)) {
    return std::nullopt;
  }
  return Pattern{"zeros", "zeros stand where values were expected"};
}

std::optional<Pattern> find_stray_zeros(const Evidence& evidence) {
  const auto expects_value = [](const Probe& probe) { return probe.expected != 0.0; };
  if (evidence.found.where.count() < 3 || !evidence.found.all_zero || evidence.actual.dtype == DType::boolean ||
      !std::ranges::all_of(evidence.wrong(), expects_value)) {
    return std::nullopt;
  }
  return Pattern{"zeros", "each wrong value is zero"};
}

Survey survey_of_mask(const TensorView& actual, const TensorView& expected, std::span<const std::uint8_t> wrong) {
  constexpr std::size_t batch = 512;
  Survey found{.where = Whereabouts(actual.shape)};
  const TensorView mask(wrong.data(), actual.shape);
  const Tiling tiling(mask, mask);
  TileReader reader(tiling, mask);
  std::array<Position, batch> positions;
  std::array<std::int64_t, batch> indices;
  for (std::int64_t number = 0; number < tiling.count(); ++number) {
    const Tile tile = tiling.tile(number);
    const std::byte* flags = reader.read(tile);
    for (std::size_t start = 0; start < tile.size; start += batch) {
      std::size_t count = 0;
      for (std::size_t i = 0; i < std::min(batch, tile.size - start); ++i) {
        if (flags[start + i] != std::byte{0}) positions[count++] = i;
      }
      found.where.add(tiling, tile, start, std::span(positions).first(count), indices.data());
      for (const std::int64_t index : std::span(indices).first(count)) {
        const Number value = number_at(actual, index);
        found.all_zero = found.all_zero && is_same(value, {}, false);
        found.non_finite += is_finite(value) && is_finite(number_at(expected, index)) ? 0 : 1;
      }
    }
  }
  return found;
}

}  // namespace

std::optional<Pattern> find_pattern(const TensorView& actual, const TensorView& expected, const Survey& found,
                                    Tolerance noise) {
  const Evidence evidence(actual, expected, found, noise);
  // Those that account for every value come before those that say only where the wrong ones are.
  for (const auto find : {find_non_finite, find_nothing_but_zeros, find_scale_or_offset, find_transposition, find_shift,
                          find_permutation, find_low_precision, find_tail, find_block, find_stray_zeros}) {
    if (std::optional<Pattern> pattern = find(evidence)) return pattern;
  }
  return std::nullopt;
}

std::optional<Pattern> find_pattern(const TensorView& actual, const TensorView& expected,
                                    std::span<const std::uint8_t> wrong, Tolerance noise) {
  if (actual.shape != expected.shape || std::ssize(wrong) != actual.size()) {
    throw std::invalid_argument("a pattern needs two tensors and a mask of one shape");
  }
  if (wrong.empty()) return std::nullopt;
  const StandardArithmetic arithmetic;
  const Survey found = survey_of_mask(actual, expected, wrong);
  return found.where.count() == 0 ? std::nullopt : find_pattern(actual, expected, found, noise);
}

}  // namespace opvet
