#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "opvet/cuda_stream.hpp"
#include "opvet/report.hpp"
#include "opvet/tensor.hpp"

namespace opvet {

/// Give at most one rule: rtol and atol, ulp, bitwise, or steps. With none, the dtype's default tolerance applies.
struct CompareOptions {
  /// An element passes if |actual - expected| <= atol + rtol * |expected|. One left out keeps its default.
  std::optional<double> rtol;
  std::optional<double> atol;
  std::optional<std::int64_t> ulp;  ///< The most representable values by which an element may be off.
  bool equal_nan = false;           ///< Under every rule, NaN fails unless this is set and both sides are NaN.
  bool check_dtype = true;
  bool bitwise = false;
  std::optional<double> steps;  ///< The most quantization steps by which an element may be off.
  std::optional<double> scale;  ///< The size of one step. Floats need it; integers count steps themselves.
  std::string name;             ///< The Report's subject, and the name of a lone tensor.
  int threads = 0;              ///< 0: as many as pay off. The Report does not depend on it.

  /// Called now and then on the calling thread, with the elements done and in all. A failing pair is read a second
  /// time, for the diagnosis. It may throw to stop the comparison.
  std::function<void(std::int64_t done, std::int64_t total)> progress;
};

/// Are two tensors the same? Nothing broadcasts, and the verdict is that of exact arithmetic.
/// Throws std::invalid_argument for options that contradict each other or the dtypes.
Report compare(const TensorView& actual, const TensorView& expected, const CompareOptions& options = {});

struct CudaView;  // In opvet/cuda.hpp.

/// Judges many named pairs into one Report. No tensor is kept, so each may be freed once it has been added.
class Comparison {
 public:
  enum class Side { actual, expected };

  /// Throws std::invalid_argument for options that contradict each other.
  explicit Comparison(CompareOptions options = {});

  void add(std::string_view name, const TensorView& actual, const TensorView& expected);

  /// A pair with options of its own, such as its quantization scale.
  void add(std::string_view name, const TensorView& actual, const TensorView& expected, const CompareOptions& options);

  /// A pair on a CUDA device, as for the `compare` of opvet/cuda.hpp.
  void add(std::string_view name, const CudaView& actual, const CudaView& expected, CudaStream stream,
           const CompareOptions& options);

  /// A tensor that `lacking` does not have.
  void add_missing(std::string_view name, Side lacking);

  /// Something that the caller found, such as an unreadable tensor.
  void add(Finding finding);

  /// `values` findings come first. With no pair and no finding the verdict is inconclusive.
  Report finish() &&;

 private:
  CompareOptions options_;
  Report report_;
  std::int64_t tensors_ = 0;
  std::int64_t matching_ = 0;
  std::int64_t elements_ = 0;
};

}  // namespace opvet
