#pragma once

// Puts into words what a trial found.

#include <span>
#include <string>
#include <vector>

#include "check/oracle/oracle.hpp"
#include "check/rig/rig.hpp"

namespace opvet::vetting {

/// The `shape` and `dtype` findings; none when the results can be compared.
[[nodiscard]] std::vector<Finding> form_faults(const Truth& truth, const std::vector<Tensor>& actual);

/// With `in_full`, it also looks for a pattern in the errors.
[[nodiscard]] Finding values_fault(const Truth& truth, std::size_t output, const Tensor& actual,
                                   const Judgement& judgement, bool in_full);

[[nodiscard]] Finding unwritten_fault(const std::string& name, const Shape& shape,
                                      std::span<const std::size_t> positions);

/// The output `affected` depends on memory that holds poison.
[[nodiscard]] Finding poison_fault(const Rig::Source& source, const std::string& affected);

/// Calls on one input gave these results, which are not all the same.
[[nodiscard]] Finding variation_fault(Oracle& oracle, std::size_t output, const std::vector<Tensor>& results);

}  // namespace opvet::vetting
