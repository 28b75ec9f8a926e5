// Patterns in which the values are right and their places are wrong.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "compare/evidence.hpp"
#include "tensor/convert.hpp"

namespace opvet {
namespace {

// The searches are bounded, so that a diagnosis costs about one pass.
constexpr std::int64_t longest_shift = 4096;
constexpr std::int64_t most_slices_searched = 1 << 16;
constexpr std::int64_t most_elements_hashed = 1 << 20;

using Order = std::vector<std::size_t>;

/// Every order of up to four long axes. Of more: each swap of two, each move of one, and the reversal.
std::set<Order> axis_orders(const Shape& shape) {
  Order axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  std::set<Order> orders = {Order(axes.rbegin(), axes.rend())};
  for (Order order = axes; axes.size() <= 4 && std::ranges::next_permutation(order).found;) orders.insert(order);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    for (std::size_t j = i + 1; j < axes.size(); ++j) {
      Order order = axes;
      std::swap(order[i], order[j]);
      orders.insert(order);
      for (const std::size_t middle : {i + 1, j}) {
        order = axes;
        std::rotate(order.begin() + i, order.begin() + middle, order.begin() + j + 1);
        orders.insert(order);
      }
    }
  }
  orders.erase(axes);
  return orders;
}

/// The index of an element in `to_steps`, from its index in row-major order over the axes in `order`.
std::int64_t reindex(std::int64_t index, const Shape& shape, const Order& order, const Shape& to_steps) {
  std::int64_t result = 0;
  for (std::size_t i = order.size(); i-- > 0; index /= shape[order[i]])
    result += index % shape[order[i]] * to_steps[order[i]];
  return result;
}

/// Maps an index to another, or to none past the edge.
using Move = std::function<std::optional<std::int64_t>(std::int64_t)>;

/// Each element must hold its source's value, and what a wrong one lacks must turn up at its destination.
bool fits_move(const Evidence& evidence, const Move& source, const Move& destination) {
  const auto guess = [&](const Probe& probe) {
    const std::optional<std::int64_t> from = source(probe.index);
    return from ? std::optional(evidence.expected_at(*from)) : std::nullopt;
  };
  return evidence.residue(guess) && std::ranges::all_of(evidence.wrong(), [&](const Probe& probe) {
           const std::optional<std::int64_t> to = destination(probe.index);
           return !to || evidence.matches(evidence.actual_at(*to), probe.expected);
         });
}

/// Either the expected values were transposed and then read in the old shape, or the other way round.
bool fits_order(const Evidence& evidence, const Order& order) {
  const Shape& shape = evidence.actual.shape;
  const Shape steps = contiguous_strides(shape);
  Order rising = order;
  std::ranges::sort(rising);
  Shape moved_steps(shape.size());
  std::int64_t step = 1;
  for (std::size_t i = order.size(); i-- > 0; step *= shape[order[i]]) moved_steps[order[i]] = step;
  const Move forth = [&](std::int64_t index) { return reindex(index, shape, order, steps); };
  const Move back = [&](std::int64_t index) { return reindex(index, shape, rising, moved_steps); };
  return fits_move(evidence, forth, back) || fits_move(evidence, back, forth);
}

/// A direction through the tensor: an axis, or all its elements in row-major order.
struct Line {
  std::int64_t length;
  std::int64_t step;

  [[nodiscard]] std::int64_t position(std::int64_t index) const { return index / step % length; }

  [[nodiscard]] std::optional<std::int64_t> moved(std::int64_t index, std::int64_t by) const {
    const std::int64_t to = position(index) + by;
    return to >= 0 && to < length ? std::optional(index + by * step) : std::nullopt;
  }
};

/// What comes in at the edge is ignored, so a roll, a fill with zeros and a read past the end all count.
std::optional<std::int64_t> shift_along(const Evidence& evidence, Line line) {
  // Nearly every shift is ruled out by one element: whichever of these two has its source on the line.
  const auto place = [&](const Probe& probe) { return line.position(probe.index); };
  const std::span<const Probe> sample = evidence.wrong().first(std::min<std::size_t>(evidence.wrong().size(), 16));
  if (sample.empty()) return std::nullopt;
  const auto [first, last] = std::ranges::minmax(sample, {}, place);
  const std::int64_t room_before = place(last);
  const std::int64_t room_after = line.length - 1 - place(first);
  for (std::int64_t size = 1; size <= std::min(line.length / 2, longest_shift); ++size) {
    for (const std::int64_t shift : {size, -size}) {
      const Probe& witness = shift > 0 ? last : first;
      if (size <= (shift > 0 ? room_before : room_after) &&
          !evidence.matches(witness.actual, evidence.expected_at(witness.index - shift * line.step))) {
        continue;
      }
      const auto source = [&](std::int64_t index) { return line.moved(index, -shift); };
      const auto destination = [&](std::int64_t index) { return line.moved(index, shift); };
      if (fits_move(evidence, source, destination)) return shift;
    }
  }
  return std::nullopt;
}

/// Whether slice `to` of the actual tensor holds slice `from` of the expected one.
bool slice_matches(const Evidence& evidence, Line line, std::int64_t to, std::int64_t from) {
  const auto matches = [&](const Probe& probe) {
    const std::int64_t base = probe.index - line.position(probe.index) * line.step;
    return evidence.matches(evidence.actual_at(base + to * line.step), evidence.expected_at(base + from * line.step));
  };
  return std::ranges::all_of(evidence.wrong(), matches) && std::ranges::all_of(evidence.anywhere(), matches);
}

/// The expected slice that a wrong element's slice holds. Its own place must be wrong too, or it was copied, not moved.
std::optional<std::int64_t> source_slice(const Evidence& evidence, std::size_t axis, Line line, const Probe& probe) {
  const std::int64_t to = line.position(probe.index);
  const std::int64_t last = std::min(evidence.found.where.last()[axis], to + most_slices_searched);
  for (std::int64_t from = std::max(evidence.found.where.first()[axis], to - most_slices_searched); from <= last;
       ++from) {
    if (from != to && evidence.matches(probe.actual, evidence.expected_at(probe.index + (from - to) * line.step)) &&
        slice_matches(evidence, line, to, from) && !slice_matches(evidence, line, from, from)) {
      return from;
    }
  }
  return std::nullopt;
}

std::optional<Pattern> permutation_along(const Evidence& evidence, std::size_t axis, Line line) {
  constexpr std::size_t slices_tried = 16;
  std::set<std::int64_t> targets;
  std::set<std::int64_t> sources;
  std::string example;
  for (const Probe& probe : evidence.wrong()) {
    const std::int64_t to = line.position(probe.index);
    if (targets.size() == slices_tried || !targets.insert(to).second) continue;
    const std::optional<std::int64_t> from = source_slice(evidence, axis, line, probe);
    if (!from) return std::nullopt;
    sources.insert(*from);
    if (example.empty()) example = fmt::format("{} holds what {} should", to, *from);
  }
  if (sources.size() < 2) return std::nullopt;
  const bool rows = evidence.actual.shape.size() == 2 && axis == 0;
  const std::string what = rows ? "rows" : fmt::format("slices along axis {}", axis);
  return Pattern{"permuted", fmt::format("the {} are in another order: {}", what, example), {{"axis", axis}}};
}

/// The sum of all bytes, which no reordering changes. It is weak, but far cheaper than a fingerprint.
std::uint8_t byte_sum(const TensorView& view) {
  const Tiling tiling(view, view);
  TileReader reader(tiling, view);
  std::array<std::uint8_t, 16> lanes{};
  std::uint8_t rest = 0;
  for (std::int64_t number = 0; number < tiling.count(); ++number) {
    const Tile tile = tiling.tile(number);
    std::span bytes(reinterpret_cast<const std::uint8_t*>(reader.read(tile)), tile.size * size_of(view.dtype));
    for (; bytes.size() >= lanes.size(); bytes = bytes.subspan(lanes.size())) {
      for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] += bytes[i];
    }
    rest = std::accumulate(bytes.begin(), bytes.end(), rest);
  }
  return std::accumulate(lanes.begin(), lanes.end(), rest);
}

/// A sum of hashes, which no reordering changes.
std::uint64_t fingerprint(const TensorView& view) {
  const Tiling tiling(view, view);
  TileReader reader(tiling, view);
  const std::size_t width = size_of(view.dtype);
  std::array<double, 512> values;
  std::uint64_t sum = 0;
  for (std::int64_t number = 0; number < tiling.count(); ++number) {
    const Tile tile = tiling.tile(number);
    const std::byte* elements = reader.read(tile);
    for (std::size_t first = 0; first < tile.size; first += values.size() / 2) {
      const std::size_t count = std::min(values.size() / 2, tile.size - first);
      to_double(elements + first * width, view.dtype, count, values.data());
      for (const double value : std::span(values).first(is_complex(view.dtype) ? 2 * count : count)) {
        const auto bits = std::bit_cast<std::uint64_t>(value);
        const std::uint64_t hash = scramble(bits ^ bits >> 32);
        sum += hash ^ hash >> 29;
      }
    }
  }
  return sum;
}

bool hold_the_same_values(const TensorView& actual, const TensorView& expected) {
  if (actual.dtype == expected.dtype && byte_sum(actual) != byte_sum(expected)) return false;
  return fingerprint(actual) == fingerprint(expected);
}

}  // namespace

std::optional<Pattern> find_transposition(const Evidence& evidence) {
  for (const Order& order : axis_orders(evidence.actual.shape)) {
    if (!fits_order(evidence, order)) continue;
    const std::string how =
        evidence.actual.shape.size() == 2 ? "" : fmt::format(", with the axes in the order {}", fmt::join(order, ", "));
    return Pattern{"transposed", "the values are transposed" + how, {{"axes", order}}};
  }
  return std::nullopt;
}

std::optional<Pattern> find_shift(const Evidence& evidence) {
  const Shape& shape = evidence.actual.shape;
  const Shape steps = contiguous_strides(shape);
  const auto pattern = [](std::int64_t shift, const std::string& along, const Value& axis) {
    return Pattern{"shifted",
                   fmt::format("the values are shifted by {} toward the {} {}", std::abs(shift),
                               shift > 0 ? "end" : "start", along),
                   {{"axis", axis}, {"shift", shift}}};
  };
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (const auto shift = shift_along(evidence, {shape[axis], steps[axis]}))
      return pattern(*shift, fmt::format("of axis {}", axis), axis);
  }
  if (shape.size() < 2) return std::nullopt;
  const auto shift = shift_along(evidence, {evidence.actual.size(), 1});
  return shift ? std::optional(pattern(*shift, "in row-major order", {})) : std::nullopt;
}

std::optional<Pattern> find_permutation(const Evidence& evidence) {
  const Shape& shape = evidence.actual.shape;
  const Shape steps = contiguous_strides(shape);
  const std::int64_t size = evidence.actual.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    // Slices of a few elements would match by chance.
    if (shape[axis] == 1 || size / shape[axis] < (evidence.actual.dtype == DType::boolean ? 32 : 3)) continue;
    if (auto pattern = permutation_along(evidence, axis, {shape[axis], steps[axis]})) return pattern;
  }
  const bool errors_seen =
      std::ranges::any_of(evidence.wrong(), [](const Probe& probe) { return probe.actual != probe.expected; });
  if (size > most_elements_hashed || evidence.actual.dtype == DType::boolean || !errors_seen ||
      !hold_the_same_values(evidence.actual, evidence.expected)) {
    return std::nullopt;
  }
  return Pattern{"permuted", "the values are the expected ones in another order", {{"axis", Value()}}};
}

}  // namespace opvet
