#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host_backend.hpp"
#include "opvet/check.hpp"
#include "opvet/cuda.hpp"
#include "perf/callables.hpp"
#include "vetting.hpp"

namespace opvet {
namespace {

using std::int64_t;
using testing::HasSubstr;

void twice(In<double> x, Out<double> y) {
  for (int64_t i = 0; i < x.size(); ++i) y[i] = 2 * x[i];
}

class CheckOnDevice : public testing::Test {
 protected:
  using Body = std::function<void(In<float>, Out<float>)>;

  static void right(In<float> x, Out<float> y) {
    for (int64_t i = 0; i < x.size(); ++i) y[i] = 2 * x[i];
  }

  /// Checks a kernel that launches `body` on the stream that `choose` makes of the given one.
  Report vet(const Body& body, const std::function<CudaStream(CudaStream)>& choose = std::identity()) {
    const auto kernel = [&](In<float> x, Out<float> y, CudaStream stream) {
      cuda.queue(choose(stream), [=] { body(x, y); });
    };
    return check(kernel, twice, signature, options);
  }

  static std::string kinds(const Report& report) {
    std::string text;
    for (const Finding& finding : report.findings) text += (text.empty() ? "" : " ") + finding.kind;
    return text;
  }

  gpu::HostBackend cuda;
  std::string signature = "x: n -> y: n";
  CheckOptions options{.sizes = {{"n", Exactly({0, 1, 5, 70})}}, .device = "cuda"};
};

TEST_F(CheckOnDevice, PassesARightKernelInEveryLayout) {
  signature = "m n -> m n";
  options.sizes = {{"m", {0, 5}}, {"n", {0, 9}}};
  const Report report = vet(right);
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_GE(report["side_stream_runs"].number(), 3);
}

TEST_F(CheckOnDevice, GoesPastTheLimitOfAGrid) {
  options.sizes = {};
  const Report report = vet([](In<float> x, Out<float> y) {
    for (int64_t i = 0; i < std::min<int64_t>(x.size(), 65535); ++i) y[i] = 2 * x[i];
  });
  ASSERT_EQ(kinds(report), "unwritten") << report;
  EXPECT_THAT(report.findings[0]["case"].text(), HasSubstr("x[65536]"));
}

TEST_F(CheckOnDevice, FindsWritesInEitherGuardZoneAndInGaps) {
  for (const int64_t place : {-16000, -1, 16000}) {
    const Report report = vet([=](In<float> x, Out<float> y) {
      right(x, y);
      y.data()[place] = 0;
    });
    ASSERT_EQ(kinds(report), "out-of-bounds") << report;
    EXPECT_EQ(report.findings[0]["offset"].number(), 4 * place);
  }
  const Report report = vet([](In<float> x, Out<float> y) {
    std::fill_n(y.data(), y.size(), 0);
    right(x, y);
  });
  ASSERT_EQ(kinds(report), "out-of-bounds") << report;
  EXPECT_THAT(report.findings[0].message, HasSubstr("in a gap"));
}

TEST_F(CheckOnDevice, FindsAReadPastTheEndThatReachesTheResult) {
  options.assume = {"contiguous", "nonempty"};
  const Report report = vet([](In<float> x, Out<float> y) {
    right(x, y);
    y[0] += 0 * x.data()[x.size()];
  });
  ASSERT_EQ(kinds(report), "out-of-bounds") << report;
  EXPECT_EQ(report.findings[0].subject, "x");
}

TEST_F(CheckOnDevice, FindsAChangedInput) {
  options.assume = {"contiguous", "nonempty"};
  EXPECT_EQ(kinds(vet([](In<float> x, Out<float> y) {
              right(x, y);
              const_cast<float&>(x[0]) = 77;
            })),
            "input-modified");
}

TEST_F(CheckOnDevice, FindsALaunchThatComesTooEarlyOrTooLate) {
  for (const CudaStream wrong : {CudaStream(), cuda.third_stream()}) {
    const Report report = vet(right, [=](CudaStream /*given*/) { return wrong; });
    ASSERT_EQ(kinds(report), "stream") << report;
    EXPECT_THAT(to_text(report), HasSubstr(R"(.assume = {"default-stream"})"));
  }
}

TEST_F(CheckOnDevice, SaysWhenNoSideStreamWasTried) {
  const auto expect_uncovered = [](const Report& report, const std::string& why) {
    EXPECT_TRUE(report.passed()) << report;
    EXPECT_EQ(report["side_stream_runs"].number(), 0);
    EXPECT_THAT(to_text(report), HasSubstr(why));
  };
  const auto streamless = [&](In<float> x, Out<float> y) { cuda.queue({}, [=] { right(x, y); }); };
  expect_uncovered(check(streamless, twice, signature, options), "takes no opvet::CudaStream");
  cuda.launches_block = true;
  expect_uncovered(vet(right), "CUDA_LAUNCH_BLOCKING");
  cuda.launches_block = false;
  options.assume = {"default-stream"};
  expect_uncovered(vet(right, [](CudaStream /*given*/) { return CudaStream(); }), "assumed away");
}

TEST_F(CheckOnDevice, EndsAtAStickyErrorWithTheCaseAndWhatWasSeenBefore) {
  const Report report = vet([](In<float> x, Out<float> y) {
    if (x.size() == 70) throw CudaError("cudaErrorIllegalAddress: an illegal memory access was encountered");
    for (int64_t i = 0; i < x.size(); ++i) y[i] = 3 * x[i];
  });
  EXPECT_EQ(report.verdict, Verdict::fail);
  ASSERT_EQ(kinds(report), "device-error values") << report;
  EXPECT_THAT(report.findings[0].message, HasSubstr("the kernel ended in cudaErrorIllegalAddress"));
  EXPECT_THAT(report.findings[0]["case"].text(), HasSubstr("x[70]"));
  EXPECT_THAT(report.findings[0].replay, HasSubstr("OPVET_CASE="));
  EXPECT_THROW(static_cast<void>(vet(right)), std::invalid_argument);
}

TEST_F(CheckOnDevice, NoFailedCallIsAPass) {
  ASSERT_TRUE(vet(right).passed());
  // The first case is tried on the side stream too, so these calls are of every sort.
  for (int64_t call = 0; call < 100; ++call) {
    cuda.failing_call = cuda.calls + call;
    try {
      EXPECT_FALSE(vet(right).passed()) << call;
    } catch (const std::invalid_argument& error) {
      EXPECT_THAT(error.what(), HasSubstr("cudaErrorUnknown"));
    }
    cuda.discard_queued_work();
  }
}

TEST_F(CheckOnDevice, RunsTheReferenceThereIfAsked) {
  options.reference_device = "cuda";
  bool faults = false;
  const auto kernel = [&](In<float> x, Out<float> y) { cuda.queue({}, [=] { right(x, y); }); };
  const auto reference = [&](In<double> x, Out<double> y) {
    EXPECT_TRUE(cuda.device_of(x.data()) && cuda.device_of(y.data()));
    cuda.queue({}, [=] { faults ? throw CudaError("cudaErrorAssert") : twice(x, y); });
  };
  EXPECT_TRUE(check(kernel, reference, signature, options).passed());
  faults = true;
  const Report report = check(kernel, reference, signature, options);
  EXPECT_EQ(report.verdict, Verdict::inconclusive);
  EXPECT_THAT(report.findings.at(0).message, HasSubstr("the reference ended in cudaErrorAssert"));
}

TEST_F(CheckOnDevice, TellsTheVersionsOfGetValidCountsApart) {
  using namespace detection;
  const auto launched = [&](void (*version)(const Arguments&)) {
    return [this, version](const Arguments& arguments, CudaStream stream) {
      cuda.queue(stream, [=] { version(arguments); });
    };
  };
  cuda.expose_memory();
  testing::internal::CaptureStdout();
  const int status = vet_all({launched(get_valid_counts), launched(get_valid_counts_dirty_scratch),
                              launched(get_valid_counts_racy_counter), launched(get_valid_counts_partial_barrier)},
                             "cuda");
  const std::string printed = testing::internal::GetCapturedStdout();
  EXPECT_EQ(status, 0) << printed;
}

class SpeedOnDevice : public testing::Test {
 protected:
  /// The new code launches on `stream`.
  Report race(double old_seconds, double new_seconds, CudaStream stream) {
    const auto launching = [this](double seconds, CudaStream on) {
      return detail::Timed{[=, this](int64_t calls) {
        EXPECT_LE(calls, 1);
        if (calls == 1) cuda.delay(seconds * (1 + 1e-4 * (++launches % 7)), on);
      }};
    };
    return perf::compare_callables(
        launching(old_seconds, cuda.side_stream()), launching(new_seconds, stream),
        {.check_results = false, .stream = cuda.side_stream()}, [this] { return cuda.now; }, 1);
  }

  gpu::HostBackend cuda;
  int64_t launches = 0;
};

TEST_F(SpeedOnDevice, TimesSingleCallsByEventsFromAColdCache) {
  const Report report = race(10e-6, 11e-6, cuda.side_stream());
  EXPECT_NE(report.find("slower"), nullptr) << report;
  EXPECT_NEAR(report["old"].number(), 10e-6, 1e-8);
  EXPECT_GE(cuda.bytes_cleared, (launches - 4) * 2 * cuda.cache_bytes());
  EXPECT_TRUE(race(10e-6, 10e-6, cuda.side_stream()).passed());
}

TEST_F(SpeedOnDevice, RefusesWorkThatTheEventsCannotSee) {
  const Report report = race(1e-3, 2e-3, cuda.third_stream());
  EXPECT_EQ(report.verdict, Verdict::invalid);
  EXPECT_EQ(report.findings.at(0).subject, "new code");
}

}  // namespace
}  // namespace opvet
