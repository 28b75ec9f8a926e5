// An ordinary test of each get_valid_counts kernel, as its author might write one: random data, buffers straight from
// the heap, and a plain loop for the expected values.

#include "get_valid_counts.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <random>

namespace {

using detection::Arguments;
using Kernel = void (*)(const Arguments&);

class GetValidCounts : public testing::TestWithParam<Kernel> {
 protected:
  static void check(Arguments a) {
    std::mt19937 random(1);
    std::vector<float> data(a.batch * a.rows * a.width);
    for (float& value : data) value = std::uniform_real_distribution<float>(-2, 2)(random);
    std::vector<float> kept(data.size());
    std::vector<std::int32_t> indices(a.batch * a.rows);
    std::vector<std::int32_t> valid_count(a.batch);
    // Scratch comes from a pool, as a GPU's does: clean when it is new, and never cleared again.
    static const auto pool = std::make_unique_for_overwrite<std::int32_t[]>(1 << 18);
    a.data = data.data();
    a.valid_count = valid_count.data();
    a.kept = kept.data();
    a.indices = indices.data();
    a.counts = pool.get();
    GetParam()(a);

    for (std::int64_t image = 0; image < a.batch; ++image) {
      std::int32_t count = 0;
      for (std::int32_t row = 0; row < a.rows; ++row) {
        const float* values = &data[(image * a.rows + row) * a.width];
        if (values[a.score_index] <= a.score_threshold || (a.id_index >= 0 && values[a.id_index] < 0)) continue;
        ASSERT_EQ(indices[image * a.rows + count++], row);
      }
      ASSERT_EQ(valid_count[image], count);
    }
  }
};

TEST_P(GetValidCounts, OneImage) { check({nullptr, 1, 2500, 6, 0, 0, 1}); }
TEST_P(GetValidCounts, ManyImages) { check({nullptr, 16, 500, 5, 0.95F, -1, 1}); }
TEST_P(GetValidCounts, FewKept) { check({nullptr, 1, 2500, 5, 1.998F, -1, 0}); }

INSTANTIATE_TEST_SUITE_P(Right, GetValidCounts, testing::Values(detection::get_valid_counts));
INSTANTIATE_TEST_SUITE_P(DirtyScratch, GetValidCounts, testing::Values(detection::get_valid_counts_dirty_scratch));
INSTANTIATE_TEST_SUITE_P(RacyCounter, GetValidCounts, testing::Values(detection::get_valid_counts_racy_counter));
INSTANTIATE_TEST_SUITE_P(PartialBarrier, GetValidCounts, testing::Values(detection::get_valid_counts_partial_barrier));

}  // namespace
