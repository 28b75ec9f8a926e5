#pragma once

#include <vector>

#include "opvet/speed.hpp"

namespace opvet::perf {

struct ResultCheck {
  std::vector<Finding> findings;
  std::vector<Note> notes;
  bool shows_work = false;  ///< Whether the new code was seen to produce the right answer.
};

/// Calls each side twice, and compares what they produce.
[[nodiscard]] ResultCheck check_results(const detail::Timed& old_code, const detail::Timed& new_code,
                                        const SpeedOptions& options);

}  // namespace opvet::perf
