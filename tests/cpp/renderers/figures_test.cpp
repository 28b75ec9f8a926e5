#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "compare/figures.hpp"
#include "history/figures.hpp"
#include "opvet/figure.hpp"

namespace opvet {
namespace {

using testing::ElementsAre;

struct Drawn {
  HeatMap map;
  Histogram histogram;

  [[nodiscard]] Counts at(std::string_view label) const {
    return std::ranges::find(histogram.bins, label, &Histogram::Bin::label)->counts;
  }
  [[nodiscard]] std::int64_t faults() const {
    return std::ranges::count_if(map.cells, [](float cell) { return !(cell <= 1); });
  }
};

Drawn draw(const TensorView& actual, const TensorView& expected, const CompareOptions& options = {}) {
  const Rule rule = rule_for(options, actual.dtype, expected.dtype);
  const Figures figures = draw_errors(actual, expected, rule, survey(actual, expected, rule, options));
  return {std::get<HeatMap>(figures.at(0)->data), std::get<Histogram>(figures.at(1)->data)};
}

TEST(ErrorFigures, AreExactForASmallTensor) {
  constexpr float ulp = 0x1p-23F;
  const std::vector<float> expected(6, 1);
  const std::vector<float> actual = {1, 1 + ulp, 1 + 4 * ulp, 1 + 5 * ulp, 1 + 16 * ulp, NAN};
  const Drawn drawn = draw(actual, expected, {.ulp = 4});
  EXPECT_THAT(drawn.map.cells, ElementsAre(0, 0.25, 1, 1.25, 4, testing::IsNan()));
  EXPECT_EQ(drawn.at("0").passed, 1);
  EXPECT_EQ(drawn.at("4").passed, 1);
  EXPECT_EQ(drawn.at("16").failed, 2);
  EXPECT_EQ(drawn.at("NaN, inf").failed, 1);
}

TEST(ErrorFigures, ShowOneWrongElementInItsPlaceWhateverTheShape) {
  for (const Shape& shape : {Shape{100'003}, {301, 333}, {7, 1, 11, 1301, 1}, {50'001, 2}, {2, 50'001}, {3, 5}}) {
    const std::int64_t size = element_count(shape);
    for (const std::int64_t index : {std::int64_t{0}, size / 3, size - 1}) {
      const std::vector<int> expected(size, 7);
      std::vector<int> actual = expected;
      actual[index] = 9;
      const Drawn drawn = draw({actual.data(), shape}, {expected.data(), shape});
      const HeatMap& map = drawn.map;
      EXPECT_LE(map.cells.size(), 2048);
      EXPECT_EQ(drawn.faults(), 1);
      EXPECT_GT(map.cells[index / map.across.length / map.down.step * map.across.cells() +
                          index % map.across.length / map.across.step],
                1);
      EXPECT_EQ(drawn.at("2").failed, 1);
      EXPECT_EQ(drawn.at("0").passed, size - 1);
    }
  }
}

TEST(ErrorFigures, AgreeWithTheSurveyForEveryPairOfDtypes) {
  constexpr int dtypes = static_cast<int>(DType::complex128) + 1;
  std::vector<std::uint64_t> bits(400);
  std::ranges::generate(bits, std::mt19937_64(1));
  for (int pair = 0; pair < dtypes * dtypes; ++pair) {
    const TensorView actual(bits.data(), static_cast<DType>(pair / dtypes), {4, 25});
    const TensorView expected(&bits[200], static_cast<DType>(pair % dtypes), {4, 25});
    const std::int64_t wrong = survey(actual, expected, rule_for({}, actual.dtype, expected.dtype), {}).where.count();
    const Drawn drawn = draw(actual, expected);
    Counts all;
    for (const auto& [label, counts] : drawn.histogram.bins)
      all = {all.passed + counts.passed, all.failed + counts.failed};
    EXPECT_THAT((std::array{drawn.faults(), all.failed, 100 - all.passed}), testing::Each(wrong)) << pair;
  }
}

TEST(ErrorFigures, ReachFurtherForDoubles) {
  const Drawn drawn = draw(std::vector{1.0, 1 + 0x1p-12}, std::vector{1.0, 1.0});
  EXPECT_EQ(drawn.at("1T").failed, 1);
}

TEST(ErrorFigures, FollowIndicesAndNotMemory) {
  std::vector<float> actual(300 * 200, 1);
  const std::vector<float> expected = actual;
  std::fill_n(actual.end() - 300, 300, 2.0F);
  TensorView transposed(actual.data(), {300, 200});
  transposed.byte_strides = {4, 4 * 300};
  const Drawn drawn = draw(transposed, {expected.data(), {300, 200}});
  EXPECT_EQ(drawn.faults(), drawn.map.down.cells());
  for (std::int64_t y = 1; y <= drawn.map.down.cells(); ++y) {
    EXPECT_GT(drawn.map.cells[y * drawn.map.across.cells() - 1], 1);
  }
}

TEST(Matrix, PoolsCleanTestsAndSurplusHostsWithoutLosingARun) {
  history::History history{.tests = {30, {"clean"}}};
  history.tests.back().id = "troubled";
  for (int run = 0; run < 40; ++run) {
    history.hosts.push_back("host" + std::to_string(run));
    history.runs.push_back({.host = run});
    for (history::Test& test : history.tests) test.outcomes.push_back({run, test.id == "troubled" && run > 34, 1});
  }
  std::vector<const history::Test*> tests;
  tests.reserve(history.tests.size());
  for (const history::Test& test : history.tests) tests.push_back(&test);
  const Grid grid = std::get<Grid>(history::draw_matrix(history, tests).at(0)->data);
  ASSERT_EQ(grid.rows.size(), 2);
  EXPECT_EQ(grid.columns.back(), "all others");
  EXPECT_EQ(grid.rows[0].label, "troubled");
  EXPECT_EQ(grid.rows[0].cells.back().failed, 5);
  EXPECT_EQ(grid.rows[0].cells.back().passed, 4);
  EXPECT_EQ(grid.rows[1].cells[0].passed, 29);
}

}  // namespace
}  // namespace opvet
