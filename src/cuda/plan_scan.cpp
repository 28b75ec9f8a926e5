#include "cuda/plan_scan.hpp"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "tensor/convert.hpp"
#include "tensor/float_format.hpp"

namespace opvet::gpu {
namespace {

/// Follows the actual tensor's memory, and joins the axes that both sides walk as one.
void lay_axes(Scan& scan, const TensorView& actual, const TensorView& expected) {
  std::vector<std::size_t> order(actual.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t axis) {
    return std::abs(actual.byte_strides[axis] != 0 ? actual.byte_strides[axis] : expected.byte_strides[axis]);
  });
  for (const std::size_t axis : order) {
    if (actual.shape[axis] == 1) continue;
    const auto continues = [&](const Scan::Side& side, const TensorView& view) {
      return side.strides[scan.rank - 1] * scan.sizes[scan.rank - 1] == view.byte_strides[axis];
    };
    if (scan.rank > 0 && continues(scan.actual, actual) && continues(scan.expected, expected)) {
      scan.sizes[scan.rank - 1] *= actual.shape[axis];
    } else {
      scan.actual.strides[scan.rank] = actual.byte_strides[axis];
      scan.expected.strides[scan.rank] = expected.byte_strides[axis];
      scan.sizes[scan.rank++] = actual.shape[axis];
    }
  }
  if (scan.rank == 0) scan.sizes[scan.rank++] = 1;
}

bool holds_packs(const Scan::Side& side) {
  return side.codec.parts == 1 && side.codec.encoding.is_plain() && side.strides[0] == side.codec.width &&
         reinterpret_cast<std::uintptr_t>(side.data) % sizeof(Pack) == 0;
}

Screen screen_for(const Scan& scan) {
  const DType dtype = scan.actual.codec.real;
  if (scan.rank > 1 || dtype != scan.expected.codec.real || !holds_packs(scan.actual) || !holds_packs(scan.expected)) {
    return Screen::none;
  }
  if (!is_float(dtype)) return Screen::same_bits;
  if (scan.rule.kind == Rule::Kind::bitwise || dtype < DType::float16) return Screen::none;
  if (dtype == DType::float16) return Screen::float16;
  return dtype == DType::bfloat16 ? Screen::bfloat16 : dtype == DType::float32 ? Screen::float32 : Screen::float64;
}

float tightened(double bound) {
  return bound < FLT_MIN ? 0 : static_cast<float>(std::min<double>(bound, FLT_MAX) * (1 - 0x1p-20));
}

}  // namespace

Scan plan_scan(const TensorView& actual, const TensorView& expected, const Rule& rule) {
  Scan scan{};
  scan.actual = {static_cast<const std::uint8_t*>(actual.data), codec_of(actual.dtype, actual.encoding)};
  scan.expected = {static_cast<const std::uint8_t*>(expected.data), codec_of(expected.dtype, expected.encoding)};
  scan.end = actual.size();
  scan.rule = rule;
  lay_axes(scan, actual, expected);
  scan.coarser = codec_of(real_dtype(coarser(actual.dtype, expected.dtype)));
  scan.ulp_range = finite_range(scan.coarser.real);
  scan.screen = screen_for(scan);
  if (rule.kind == Rule::Kind::tolerance) {
    scan.screen_rtol = tightened(rule.tolerance.rtol);
    scan.screen_atol = tightened(rule.tolerance.atol) - FLT_MIN;  // The product may underflow.
  }
  return scan;
}

}  // namespace opvet::gpu
