#pragma once

#include <optional>
#include <string>

#include "check/oracle/truth.hpp"

namespace opvet::vetting {

/// A wrong rounding mode stays within one ULP, but errs the same way every time. Says which mode, if the output shows
/// one beyond doubt.
[[nodiscard]] std::optional<std::string> rounding_bias(const Truth& truth, std::size_t output, const Tensor& actual,
                                                       bool elementwise);

}  // namespace opvet::vetting
