#include "opvet/compare.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <thread>

#include "compare/pattern.hpp"
#include "opvet/generate.hpp"
#include "support/parallel.hpp"

namespace opvet {
namespace {

TEST(Compare, TakesVectors) {
  const std::vector<float> values = {1, 2, 3};
  EXPECT_TRUE(compare(values, values).passed());
  const Report report = compare(std::vector<float>{1, 2.5, 3}, values, {.name = "y"});
  EXPECT_EQ(report.verdict, Verdict::fail);
  EXPECT_EQ(report.findings.at(0).subject, "y");
  EXPECT_EQ(report.findings.at(0)["mismatches"].number(), 1);
  EXPECT_TRUE(compare(std::vector<float>{1, 2.5, 3}, values, {.rtol = 0, .atol = 0.5}).passed());
  EXPECT_TRUE(compare(std::vector<float>(), std::vector<float>()).passed());
  EXPECT_THROW((void)compare(TensorView(nullptr, DType::float32, {3}), values), std::invalid_argument);
}

TEST(Compare, TheReportDoesNotDependOnTheThreads) {
  const Tensor expected = make_tensor({700, 700}, DType::float32);
  const Tensor actual = make_tensor({700, 700}, DType::float32, {.seed = 1});
  const TensorView transposed(actual.values<float>().data(), {700, 700}, {1, 700});
  const Report alone = compare(transposed, expected, {.atol = 12, .threads = 1});
  ASSERT_EQ(alone.verdict, Verdict::fail);
  for (const int threads : {2, 3, 7}) {
    EXPECT_EQ(to_json(compare(transposed, expected, {.atol = 12, .threads = threads})), to_json(alone));
    EXPECT_TRUE(compare(transposed, expected, {.atol = 18, .threads = threads}).passed());
  }
}

TEST(Compare, ReportsProgressOnTheCallingThreadAndCanBeStopped) {
  const Tensor values = make_tensor({1 << 20}, DType::float32);
  std::int64_t reached = 0;
  const auto progress = [&, caller = std::this_thread::get_id()](std::int64_t done, std::int64_t total) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_GT(done, reached);
    EXPECT_EQ(total, values.size());
    reached = done;
  };
  EXPECT_TRUE(compare(values, values, {.threads = 3, .progress = progress}).passed());
  reached = 0;
  EXPECT_TRUE(compare(values, values, {.threads = 1, .progress = progress}).passed());
  EXPECT_EQ(reached, values.size());
  const auto stop = [](std::int64_t, std::int64_t) { throw std::runtime_error("stop"); };
  EXPECT_THROW((void)compare(values, values, {.threads = 1, .progress = stop}), std::runtime_error);
}

TEST(Threads, MayUseEveryCoreOfTheirMaker) {
  std::array<int, 3> cores{};
  TaskQueue none(0);
  run_threads(3, none, [&](int thread) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof(allowed), &allowed);
    cores.at(thread) = CPU_COUNT(&allowed);
  });
  EXPECT_EQ(cores, (std::array{cores[0], cores[0], cores[0]}));
}

TEST(Comparison, ListsValuesFirstAndNeverPassesOnNothing) {
  Comparison comparison;
  comparison.add_missing("bias", Comparison::Side::actual);
  comparison.add("same", std::vector{1}, std::vector{1});
  comparison.add("weight", std::vector{1}, std::vector{2});
  const Report report = std::move(comparison).finish();
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_EQ(report.findings[0].subject, "weight");
  EXPECT_EQ(report.findings[1].kind, "missing");
  EXPECT_EQ(report.summary, "1 of 3 tensors match");
  EXPECT_EQ(Comparison().finish().verdict, Verdict::inconclusive);
}

TEST(Pattern, IsFoundFromAMask) {
  const Tensor expected = make_tensor({5, 33}, DType::float64);
  std::vector<float16> actual(expected.values<double>().begin(), expected.values<double>().end());
  std::vector<std::uint8_t> wrong(actual.size());
  const TensorView view(actual.data(), expected.shape());
  EXPECT_FALSE(find_pattern(view, expected, wrong));
  for (std::size_t i = 32; i < actual.size(); i += 33) {
    actual[i] = 100;
    wrong[i] = 1;
  }
  const Pattern pattern = find_pattern(view, expected, wrong).value();
  EXPECT_EQ(pattern.name, "tail");
  EXPECT_EQ(lookup(pattern.details, "start").number(), 32);
}

}  // namespace
}  // namespace opvet
