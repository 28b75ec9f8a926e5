#include "compare/figures.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "compare/block.hpp"
#include "opvet/figure.hpp"
#include "tensor/addressing.hpp"
#include "tensor/convert.hpp"
#include "tensor/copy.hpp"

namespace opvet {
namespace {

constexpr std::int64_t map_cells = 2048;

/// The bins end at 0, 1, 2 and 15 powers of 4, or of 16 for 64-bit numbers. Two more take the rest.
class Bins {
 public:
  static constexpr std::size_t count = 20;

  explicit Bins(DType dtype) : bits_(size_of(real_dtype(dtype)) > 4 ? 4 : 2) {}

  [[nodiscard]] std::size_t of(double ulps) const {
    if (!std::isfinite(ulps)) return count - 1;
    if (ulps <= 2) return static_cast<std::size_t>(ulps);
    const std::size_t width = std::bit_width(static_cast<std::uint64_t>(std::min(ulps, 0x1p63)) - 1);
    return std::min(2 + (width + bits_ - 1) / bits_, count - 2);
  }

  [[nodiscard]] std::string label(std::size_t bin) const {
    if (bin <= 2) return std::to_string(bin);
    if (bin >= count - 2) return bin == count - 2 ? "more" : "NaN, inf";
    constexpr std::array prefixes = {"", "K", "M", "G", "T", "P", "E"};
    const std::size_t exponent = (bin - 2) * bits_;
    return std::to_string(1 << exponent % 10) + prefixes.at(exponent / 10);
  }

 private:
  std::size_t bits_;
};

struct Measured {
  float ratio;  ///< The error over the allowed error: above 1 just if it is wrong, and NaN if a value is not finite.
  std::size_t bin;

  [[nodiscard]] bool is_wrong() const { return !(ratio <= 1); }
};

/// Measures chosen elements of a pair, by the same code that judged them.
class Sampler {
 public:
  Sampler(const TensorView& actual, const TensorView& expected, const Rule& rule, std::size_t axis)
      : sides_{{{actual}, {expected}}}, rule_(rule), axis_(axis) {}

  /// Takes `count` elements, `step` apart along the axis, from the one at `index`.
  void take(std::int64_t index, std::int64_t count = 1, std::int64_t step = 1) {
    for (Side& side : sides_) {
      const TensorView& view = side.view;
      const auto width = static_cast<std::int64_t>(size_of(view.dtype));
      CopyAxis line{count, view.byte_strides[axis_] * step, width};
      side.bytes.resize((count_ + count) * width);
      copy_box(view, offset_of(view, index), {&line, 1}, &side.bytes[count_ * width]);
    }
    count_ += count;
  }

  /// Those taken so far, in order.
  [[nodiscard]] std::vector<Measured> measure(const Bins& bins) const {
    const DType actual = sides_[0].view.dtype;
    const DType expected = sides_[1].view.dtype;
    BlockJudge judge(rule_, actual, expected);
    BlockJudge in_ulps({.kind = Rule::Kind::ulp, .tolerance = {0, 0x1p100}, .equal_nan = rule_.equal_nan}, actual,
                       expected);
    const Run all{sides_[0].bytes.data(), sides_[1].bytes.data(), count_};
    std::vector<Measured> measured(count_);
    for (std::size_t start = 0; start < count_; start += BlockJudge::block_size) {
      const Run block = judge.slice(all, start, BlockJudge::block_size);
      const std::span<const Position> wrong = judge.judge(block);
      in_ulps.judge(block);
      const auto ratio = [&](std::size_t i) {
        return static_cast<float>(judge.distance(i) /
                                  (rule_.tolerance.atol + rule_.tolerance.rtol * judge.magnitude(i)));
      };
      for (std::size_t i = 0; i < block.count; ++i) {
        measured[start + i] = {ratio(i) > 0 ? std::min(ratio(i), 1.0F) : 0, bins.of(in_ulps.distance(i))};
      }
      for (const Position i : wrong) {
        measured[start + i].ratio =
            std::isfinite(judge.distance(i)) ? std::max(1.01F, ratio(i)) : std::numeric_limits<float>::quiet_NaN();
      }
    }
    return measured;
  }

 private:
  struct Side {
    const TensorView& view;
    std::vector<std::byte> bytes;
  };

  std::array<Side, 2> sides_;
  const Rule& rule_;
  std::size_t axis_;
  std::size_t count_ = 0;
};

HeatMap::Axis map_axis(std::string title, std::int64_t length, std::int64_t most_cells) {
  return {std::move(title), length, (length + most_cells - 1) / most_cells};
}

/// `axis` runs across, and those before it down.
HeatMap empty_map(const Shape& shape, std::size_t axis) {
  const std::int64_t width = shape[axis];
  HeatMap map;
  map.down = map_axis(axis > 1 ? "axes 0 to " + std::to_string(axis - 1) + ", flattened" : "axis 0",
                      element_count(shape) / width, std::clamp<std::int64_t>(map_cells / width, 32, 128));
  map.across =
      map_axis("axis " + std::to_string(axis), width, std::min<std::int64_t>(map_cells / map.down.cells(), 512));
  map.cells.resize(map.down.cells() * map.across.cells());
  return map;
}

/// Takes one element of each cell, in order. The column shifts from row to row, so that no period of the errors hides.
void take_lattice(const HeatMap& map, Sampler& sampler) {
  for (std::int64_t y = 0; y < map.down.cells(); ++y) {
    const std::int64_t row = std::min(y * map.down.step + y % map.down.step, map.down.length - 1);
    const std::int64_t column = y * 7 % map.across.step;
    const std::int64_t count = (map.across.length - column + map.across.step - 1) / map.across.step;
    sampler.take(row * map.across.length + column, count, map.across.step);
    if (count < map.across.cells()) sampler.take((row + 1) * map.across.length - 1);  // The last cell is narrower.
  }
}

/// A lattice misses rare errors. These are a fair sample of the wrong elements, and then the extremes.
std::vector<std::int64_t> take_wrong(const Survey& found, Sampler& sampler) {
  std::vector<std::int64_t> indices = found.where.sample();
  for (const Offender& offender : found.worst) indices.push_back(offender.index);
  if (found.non_finite > 0) indices.push_back(found.first_non_finite);
  for (const std::int64_t index : indices) sampler.take(index);
  return indices;
}

void paint(HeatMap& map, std::span<const Measured> measured, std::span<const std::int64_t> wrong) {
  std::ranges::transform(measured.first(map.cells.size()), map.cells.begin(), &Measured::ratio);
  for (std::size_t i = 0; i < wrong.size(); ++i) {
    const std::int64_t y = wrong[i] / map.across.length / map.down.step;
    float& cell = map.cells[y * map.across.cells() + wrong[i] % map.across.length / map.across.step];
    const float ratio = measured[map.cells.size() + i].ratio;
    if (std::isnan(ratio) || ratio > cell) cell = ratio;
  }
}

/// Adds to each bin its part of `total`, going by those of the sample that are wrong, or by the others.
void spread(std::vector<Histogram::Bin>& bins, std::span<const Measured> sample, bool wrong, std::int64_t total) {
  std::array<int, Bins::count> seen{};
  for (const Measured& element : sample) {
    if (element.is_wrong() == wrong) ++seen[element.bin];
  }
  const double all = std::max(std::accumulate(seen.begin(), seen.end(), 0.0), 1.0);
  for (std::size_t bin = 0; bin < seen.size(); ++bin) {
    Counts& counts = bins[bin].counts;
    (wrong ? counts.failed : counts.passed) = std::llround(seen[bin] / all * static_cast<double>(total));
  }
}

/// Drops the empty bins at the end, on either side of the one for values that are not finite.
void trim(std::vector<Histogram::Bin>& bins) {
  const auto is_empty = [](const Histogram::Bin& bin) { return bin.counts.passed + bin.counts.failed == 0; };
  while (bins.size() > 5 && is_empty(bins.end()[-2])) bins.erase(bins.end() - 2);
  if (is_empty(bins.back())) bins.pop_back();
}

/// `others` holds what `take_wrong` took, and is empty where the lattice is the whole tensor.
std::vector<Histogram::Bin> count_bins(const Bins& scale, std::span<const Measured> lattice,
                                       std::span<const Measured> others, const Survey& found, std::int64_t size) {
  const std::size_t extremes = others.empty() ? 0 : found.worst.size() + (found.non_finite > 0 ? 1 : 0);
  std::vector<Histogram::Bin> bins(Bins::count);
  for (std::size_t bin = 0; bin < bins.size(); ++bin) bins[bin].label = scale.label(bin);
  spread(bins, lattice, false, size - found.where.count());
  spread(bins, others.empty() ? lattice : others.first(others.size() - extremes), true, found.where.count());
  for (const Measured& extreme : others.last(extremes)) {
    std::int64_t& failed = bins[extreme.bin].counts.failed;
    failed = std::max<std::int64_t>(failed, 1);
  }
  trim(bins);
  return bins;
}

}  // namespace

Figures draw_errors(const TensorView& actual, const TensorView& expected, const Rule& rule, const Survey& found) {
  if (actual.size() == 1) return {};
  std::size_t axis = actual.shape.size() - 1;
  while (actual.shape[axis] == 1) --axis;
  HeatMap map = empty_map(actual.shape, axis);
  const bool whole = std::ssize(map.cells) == actual.size();
  Sampler sampler(actual, expected, rule, axis);
  take_lattice(map, sampler);
  const std::vector<std::int64_t> wrong = whole ? std::vector<std::int64_t>() : take_wrong(found, sampler);
  const DType dtype = coarser(actual.dtype, expected.dtype);
  const Bins bins(dtype);
  const std::vector<Measured> measured = sampler.measure(bins);
  const std::span all(measured);
  paint(map, all, wrong);
  Histogram histogram{is_inexact(dtype) ? "error in ULPs, up to" : "error, up to",
                      count_bins(bins, all.first(map.cells.size()), all.last(wrong.size()), found, actual.size())};

  Figures figures;
  add_figure(figures, {"Error over allowed error",
                       whole ? "One cell is one element." : "Sampled: an even lattice, and up to 256 wrong elements.",
                       std::move(map)});
  add_figure(figures, {"Elements by error", whole ? "Every element is counted." : "Estimated from the same sample.",
                       std::move(histogram)});
  return figures;
}

}  // namespace opvet
