// Each feature of the C++ interface, on the inputs that run.py gives to the other interfaces.

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>

#include "opvet/opvet.hpp"

namespace {

using benchmark::State;
using opvet::In;
using opvet::Out;
using opvet::Verdict;

constexpr std::int64_t columns = 250;

/// Times a judge, and the text of any verdict but pass. The time of another verdict than `wanted` is worth nothing.
void time_verdict(State& state, Verdict wanted, const auto& judge) {
  while (state.KeepRunning()) {
    const opvet::Report report = judge();
    if (report.verdict != wanted) return state.SkipWithError(opvet::to_text(report).c_str());
    if (!report.passed()) benchmark::DoNotOptimize(opvet::to_text(report));
  }
}

opvet::Tensor matrix(const State& state, const opvet::GenerateOptions& options = {}) {
  return opvet::make_tensor({state.range() / columns, columns}, opvet::DType::float32, options);
}

void time_compare(State& state, Verdict wanted) {
  const opvet::Tensor expected = matrix(state);
  opvet::Tensor actual = matrix(state);
  opvet::Tensor chances = matrix(state, {.seed = 1, .low = 0, .high = 1});
  const float* chance = chances.values<float>().data();
  for (float& value : actual.values<float>()) {
    value = wanted == Verdict::fail && *chance < 0.1F ? value + 1 + 10 * *chance : std::nextafter(value, HUGE_VALF);
    ++chance;
  }
  time_verdict(state, wanted, [&] { return opvet::compare(actual, expected); });
}

void compare_passing(State& state) { time_compare(state, Verdict::pass); }
void compare_failing(State& state) { time_compare(state, Verdict::fail); }

void make_tensor(State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(matrix(state));
}

void check_scale(State& state) {
  const auto scale = []<class T>(In<T> x, Out<T> y) {
    for (std::int64_t i = 0; i < x.size(); ++i) y[i] = 3 * x[i];
  };
  time_verdict(state, Verdict::pass, [&] { return opvet::check<float>(scale, scale, "n -> n"); });
}

void check_matmul(State& state) {
  const auto matmul = []<class T>(In<T> a, In<T> b, Out<T> c) {
    for (std::int64_t i = 0; i < c.size(0); ++i) {
      for (std::int64_t j = 0; j < c.size(1); ++j) {
        T sum = 0;
        for (std::int64_t k = 0; k < a.size(1); ++k) sum += a(i, k) * b(k, j);
        c(i, j) = sum;
      }
    }
  };
  time_verdict(state, Verdict::pass, [&] { return opvet::check<float>(matmul, matmul, "m k, k n -> m n"); });
}

void compare_speed(State& state) {
  const auto spin = [&] {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(state.range());
    while (std::chrono::steady_clock::now() < end) {
    }
  };
  time_verdict(state, Verdict::pass, [&] { return opvet::compare_speed(spin, spin, {.margin = 0.1}); });
}

void gate(State& state) {
  const auto folder = std::filesystem::temp_directory_path() / ("opvet-overview-" + std::to_string(::getpid()));
  const auto results = folder / "run.csv";
  const auto baseline = folder / "baseline.json";
  std::filesystem::create_directory(folder);
  for (std::uint64_t run = 0; run < 10; ++run) {
    opvet::Tensor times =
        opvet::make_tensor({state.range()}, opvet::DType::float64, {.seed = run, .low = 1, .high = 1.01});
    std::ofstream file(results);
    for (int row = 0; const double time : times.values<double>()) file << 'b' << row++ << ',' << time << '\n';
    file.close();
    if (!opvet::record_speed({results}, baseline).passed()) state.SkipWithError("the baseline was not stored");
  }
  time_verdict(state, Verdict::pass, [&] { return opvet::gate_speed({results}, baseline); });
  std::filesystem::remove_all(folder);
}

void env(State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(opvet::this_machine());
}

BENCHMARK(compare_passing)->Arg(1000)->Arg(50'000)->Arg(4'000'000)->UseRealTime();
BENCHMARK(compare_failing)->Arg(1000)->Arg(50'000)->Arg(4'000'000)->UseRealTime();
BENCHMARK(make_tensor)->Arg(1000)->Arg(4'000'000)->UseRealTime();
BENCHMARK(check_scale)->UseRealTime();
BENCHMARK(check_matmul)->UseRealTime();
BENCHMARK(compare_speed)->Arg(10)->Arg(10'000)->UseRealTime();
BENCHMARK(gate)->Arg(10)->Arg(1000)->UseRealTime();
BENCHMARK(env)->UseRealTime();

}  // namespace
