#include <algorithm>
#include <cmath>
#include <opvet/gtest.hpp>
#include <thread>

namespace opvet {
namespace {

using std::int64_t;
using testing::HasSubstr;
using testing::ThrowsMessage;

void twice(In<double> x, Out<double> y) {
  for (int64_t i = 0; i < x.size(); ++i) y[i] = 2 * x[i];
}

const CheckOptions small = {.sizes = {{"n", {0, 300}}}, .assume = {"contiguous"}};

TEST(Check, PassesAKernelThatHonoursStrides) {
  const auto kernel = [](In<float> x, Out<float> y) {
    for (int64_t i = 0; i < x.size(0); ++i) {
      for (int64_t j = 0; j < x.size(1); ++j) y(i, j) = 2 * x(i, j);
    }
  };
  EXPECT_THAT(check(kernel, twice, "m n -> m n"), Passes());
}

TEST(Check, OffersTheDeclarationInCppSyntax) {
  const auto kernel = [](In<float> x, Out<float> y) {
    for (int64_t i = 0; i < x.size(); ++i) y.data()[i] = 2 * x.data()[i];
  };
  const Report report = check(kernel, twice, "n -> n", {.sizes = {{"n", {0, 300}}}});
  EXPECT_EQ(report.verdict, Verdict::fail);
  EXPECT_THAT(to_text(report), HasSubstr(".assume = {\"rows\"}"));
}

TEST(Check, SurvivesAnOverrunFromAnotherThread) {
  const auto kernel = [](In<float> x, Out<float> y) {
    std::jthread([&] {
      for (int64_t i = 0; i < (x.size() + 7) / 8 * 8; ++i) y.data()[i] = 2 * x.data()[i];
    }).join();
  };
  const Report report = check(kernel, twice, "x: n -> y: n", small);
  ASSERT_THAT(report, FailsWith("out-of-bounds"));
  EXPECT_EQ(report.findings[0]["condition"].text(), "n % 8 != 0");
}

TEST(Check, InstantiatesAGenericKernelForEachType) {
  const auto sum = []<class T>(In<T> x, Out<T> y) {
    T total = 0;
    for (int64_t i = 0; i < x.size(); ++i) total = total + x[i];
    y() = total;
  };
  EXPECT_THAT((check<float, double>(sum, sum, "n -> []")), Passes());
  const Report report = check<float, bfloat16>(sum, sum, "n -> []");
  ASSERT_THAT(report, FailsWith("values"));
  EXPECT_EQ(report.findings[0]["dtype"].text(), "bfloat16");
}

TEST(Check, PassesScalarsThenParametersThenVariants) {
  const auto reference = [](In<double> x, double scale, const std::string& mode, Out<double> y) {
    for (int64_t i = 0; i < x.size(); ++i) y[i] = mode == "add" ? x[i] + scale : x[i] * scale;
  };
  const auto kernel = [](In<float> x, float scale, const std::string& mode, int unroll, Out<float> y) {
    for (int64_t i = 0; i < x.size() / unroll * unroll; ++i) y[i] = mode == "add" ? x[i] + scale : x[i] * scale;
  };
  CheckOptions options = small;
  options.params = {{"mode", {"add", "multiply"}}};
  options.variants = {{"unroll", {1}}};
  EXPECT_THAT(check(kernel, reference, "n, scalar -> n", options), Passes());
  options.variants = {{"unroll", {1, 4}}};
  EXPECT_THAT(check(kernel, reference, "n, scalar -> n", options), FailsWith("unwritten"));
}

TEST(Check, TakesInPlaceOperands) {
  const auto scale = []<class T>(InOut<T> x) {
    for (int64_t i = 0; i < x.size(); ++i) x[i] *= 3;
  };
  EXPECT_THAT(check(scale, scale, "x: n -> x: n"), Passes());
}

TEST(Check, TakesAnOutputShapeFromTheReference) {
  const auto reference = [](In<double> x) {
    std::vector<double> kept;
    for (int64_t i = 0; i < x.size(); ++i) {
      if (x[i] > 0) kept.push_back(x[i]);
    }
    const Tensor result({std::ssize(kept)}, DType::float64);
    std::ranges::copy(kept, result.values<double>().begin());
    return result;
  };
  const auto kernel = [](In<float> x, Out<float> y) {
    std::copy_if(x.data(), x.data() + x.size(), y.data(), [](float value) { return value > 0; });
  };
  EXPECT_THAT(check(kernel, reference, "n -> ?", small), Passes());
}

TEST(Check, DerivesInputsAndIndices) {
  const auto gather = []<class T>(In<T> x, In<std::int32_t> at, In<T> largest, Out<T> y) {
    for (int64_t i = 0; i < at.size(); ++i) y(i) = x(at(i)) - largest();
  };
  const Maker maximum = [](const Request& request) {
    const In<double> x = request.input<double>("x");
    const Tensor result({}, DType::float64);
    result.values<double>()[0] = *std::max_element(x.data(), x.data() + x.size());
    return result;
  };
  EXPECT_THAT(check(gather, gather, "x: v, at: n, largest: [] -> n",
                    {.assume = {"nonempty"}, .args = {{"at", Index("v")}, {"largest", Derived(maximum)}}}),
              Passes());
}

TEST(Check, RefusesCallablesThatDoNotFitTheSignature) {
  const auto kernel = [](In<float> /*x*/, Out<float> /*y*/) {};
  const auto misuse = [&](const char* signature, const CheckOptions& options = {}) {
    return [=] { static_cast<void>(check(kernel, twice, signature, options)); };
  };
  EXPECT_THAT(misuse("n, n -> n"), ThrowsMessage<std::invalid_argument>(HasSubstr("takes 1 inputs")));
  EXPECT_THAT(misuse("scalar -> n"), ThrowsMessage<std::invalid_argument>(HasSubstr("as a number")));
  EXPECT_THAT(misuse("n -> int8[n]"), ThrowsMessage<std::invalid_argument>(HasSubstr("declared as int8")));
  EXPECT_THAT(misuse("n -> ?"), ThrowsMessage<std::invalid_argument>(HasSubstr("must return its results")));
  EXPECT_THAT(misuse("n -> n", {.dtypes = {"bf16"}}), ThrowsMessage<std::invalid_argument>(HasSubstr("not compiled")));
}

TEST(Check, MatcherPrintsTheReport) {
  const auto kernel = [](In<float> /*x*/, Out<float> /*y*/) {};
  const Report report = check(kernel, twice, "n -> y: n", small);
  EXPECT_FALSE(testing::Matches(Passes())(report));
  EXPECT_THAT(report.findings[0].replay, testing::EndsWith(" --gtest_filter=Check.MatcherPrintsTheReport"));
  EXPECT_THAT(testing::PrintToString(report), HasSubstr("FAIL y: 1 of 1 element is never written"));
}

TEST(Check, RunsFromSeveralThreadsAtOnce) {
  const auto overruns = [](In<float> x, Out<float> y) {
    for (int64_t i = 0; i <= x.size(); ++i) y.data()[i] = 2 * x.data()[i];
  };
  const auto right = [](In<float> x, Out<float> y) {
    for (int64_t i = 0; i < x.size(); ++i) y[i] = 2 * x[i];
  };
  const std::jthread other([&] { EXPECT_THAT(check(overruns, twice, "n -> n", small), FailsWith("out-of-bounds")); });
  EXPECT_THAT(check(right, twice, "n -> n"), Passes());
}

TEST(CheckDeathTest, ACrashPrintsItsCase) {
  const auto kernel = [](In<float> x, Out<float> /*y*/) {
    if (x.size() == 17) std::abort();
  };
  EXPECT_DEATH(static_cast<void>(check(kernel, twice, "x: n -> n")), "aborted.*case +x\\[17\\].*OPVET_CASE=");
}

}  // namespace
}  // namespace opvet
