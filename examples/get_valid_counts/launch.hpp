#pragma once

#include <cstdint>
#include <functional>

namespace detection {

/// Runs `block(0)` to `block(count - 1)` on several threads, and returns when all are done. As on a GPU, nothing is
/// promised about their order: each launch takes the next of a seeded series of shuffles.
void launch(std::int64_t count, const std::function<void(std::int64_t)>& block);

}  // namespace detection
