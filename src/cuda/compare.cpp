// The device decides whether a pair passes outright. Any other pair is copied and judged by the host, so that a Report
// is written in one place only.

#include <cmath>
#include <vector>

#include "cuda/backend.hpp"
#include "cuda/plan_scan.hpp"
#include "opvet/cuda.hpp"
#include "tensor/addressing.hpp"
#include "tensor/standard_arithmetic.hpp"

namespace opvet {
namespace {

using gpu::Summary;
using gpu::Tally;

static_assert(sizeof(Tally) <= gpu::Backend::Scratch::bytes);

Summary run_scan(gpu::Scan scan, CudaStream stream) {
  gpu::Backend& cuda = gpu::backend();
  struct {
    Summary summary;
    Summary tie_count;
  } head{};
  cuda.clear(scan.tally, sizeof(head), stream);
  cuda.launch(scan, stream);
  cuda.copy_now(&head, scan.tally, sizeof(head), stream);
  if (head.summary == gpu::found_wrong || head.tie_count == 0) return head.summary;
  if (head.tie_count > Tally::capacity) {
    gpu::Scan rest = scan;
    rest.first = scan.end = scan.first + (scan.end - scan.first) / 2 / sizeof(gpu::Pack) * sizeof(gpu::Pack);
    const Summary summary = run_scan(scan, stream);
    return summary == gpu::found_wrong ? summary : gpu::merged(summary, run_scan(rest, stream));
  }
  std::vector<gpu::Tie> ties(head.tie_count);
  cuda.copy_now(ties.data(), scan.tally->ties, ties.size() * sizeof(gpu::Tie), stream);
  for (const auto& [actual, expected] : ties) {
    if (!is_close(actual, expected, scan.rule.tolerance, scan.rule.equal_nan)) return gpu::found_wrong;
  }
  return head.summary;
}

bool passes_outright(const TensorView& actual, const TensorView& expected, CudaStream stream,
                     const CompareOptions& options) {
  if (has_infinite_tolerance(options)) return false;
  const StandardArithmetic arithmetic;
  const gpu::Backend::Scratch scratch = gpu::backend().borrow_scratch();
  const auto summary_under = [&](const Rule& rule) {
    gpu::Scan scan = gpu::plan_scan(actual, expected, rule);
    scan.tally = reinterpret_cast<Tally*>(scratch.data);
    return run_scan(scan, stream);
  };
  const Rule rule = rule_for(options, actual.dtype, expected.dtype);
  const Summary summary = summary_under(rule);
  if (summary == gpu::found_wrong) return false;
  const auto largest = gpu::bit_cast<double>(summary);
  const std::optional<Rule> scaled = rule_on_scale(rule, coarser(actual.dtype, expected.dtype), largest);
  return largest == 0 || !scaled || summary_under(*scaled) != gpu::found_wrong;
}

/// The memory from a tensor's lowest element to its highest, under the same strides.
struct HostCopy {
  HostCopy(const TensorView& on_device, CudaStream stream) : view(on_device) {
    const Extent extent = extent_of(view);
    bytes = Tensor({extent.bytes}, DType::uint8);
    gpu::backend().copy_now(bytes.data(), static_cast<const std::byte*>(view.data) + extent.first, extent.bytes,
                            stream);
    view.data = static_cast<const std::byte*>(bytes.data()) - extent.first;
  }

  TensorView view;
  Tensor bytes;
};

bool holds_values(const TensorView& view) {
  return view.size() > 0 && view.data != nullptr && view.byte_strides.size() == view.shape.size();
}

}  // namespace

void Comparison::add(std::string_view name, const CudaView& actual, const CudaView& expected, CudaStream stream,
                     const CompareOptions& options) {
  validate(options);
  const TensorView& left = actual.memory;
  const TensorView& right = expected.memory;
  if (!holds_values(left) || !holds_values(right) || left.shape != right.shape ||
      (options.check_dtype && left.dtype != right.dtype)) {
    return add(name, left, right, options);  // It reads no element of such a pair.
  }
  const int device = gpu::device_holding(left.data);
  if (gpu::device_holding(right.data) != device) throw std::invalid_argument("the tensors are on different devices");
  const gpu::DeviceScope scope(device);
  if (!passes_outright(left, right, stream, options)) {
    return add(name, HostCopy(left, stream).view, HostCopy(right, stream).view, options);
  }
  ++tensors_;
  ++matching_;
  elements_ += left.size();
}

Report compare(const CudaView& actual, const CudaView& expected, CudaStream stream, const CompareOptions& options) {
  Comparison comparison(options);
  comparison.add(options.name, actual, expected, stream, options);
  return std::move(comparison).finish();
}

}  // namespace opvet
