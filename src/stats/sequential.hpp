#pragma once

#include <cstddef>

// Bounds that hold at every sample size at once, so that a test may look after each sample and stop when it likes.
// Each is the crossing of a mixture martingale, which by Ville's inequality ever reaches 1/alpha with chance alpha.
namespace opvet::stats {

/// The k for which the k-th smallest and k-th greatest of `count` samples enclose the median; 0 while there are too
/// few. It assumes nothing about their distribution.
[[nodiscard]] std::size_t median_rank(std::size_t count, double alpha);

/// The fewest samples for which median_rank is not 0.
[[nodiscard]] std::size_t fewest_for_median(double alpha);

/// How far from zero a sum of samples that are symmetric about zero can stray, however heavy their tails.
/// `scale` is the size of a sample at which the bound is tightest, and must not depend on their signs.
[[nodiscard]] double symmetric_sum_bound(double sum_of_squares, double scale, double alpha);

}  // namespace opvet::stats
