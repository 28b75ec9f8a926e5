#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "opvet/check_options.hpp"
#include "opvet/detail/adapt.hpp"
#include "opvet/report.hpp"
#include "opvet/view.hpp"

namespace opvet {

/// Vets `kernel` against `reference` over sizes, values and layouts, with a derived tolerance.
///
/// Both take the signature's inputs in order, as `In<T>` or as numbers, then any parameters, and write to `Out<T>`.
/// The reference works in double. A kernel written as `[]<class T>(In<T> x, Out<T> y)` is checked for each of
/// `Types`; a reference written so also runs in float, which tells opvet how much rounding the operation must suffer.
///
/// Throws std::invalid_argument when the callables, the signature and the options do not fit together.
template <class... Types, class Kernel, class Reference>
Report check(Kernel&& kernel, Reference&& reference, std::string signature, CheckOptions options = {}) {
  detail::Job job{.stages = {{}}, .signature = std::move(signature), .options = std::move(options)};
  if constexpr (sizeof...(Types) == 0) {
    job.stages[0].kernels = {detail::adapt<float>(kernel)};
  } else {
    job.stages[0].kernels = {detail::adapt<Types>(kernel)...};
  }
  job.reference = detail::adapt<double>(reference);
  if constexpr (!detail::FixedTypes<std::decay_t<Reference>>) job.float32_reference = detail::adapt<float>(reference);
  return detail::vet(job);
}

}  // namespace opvet
