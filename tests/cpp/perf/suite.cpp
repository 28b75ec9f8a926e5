// Its benchmarks report the times that the environment dictates, so tests of it do not depend on the machine's load.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <string>

namespace {

void report(benchmark::State& state, const char* variable) {
  const char* given = std::getenv(variable);
  const std::string milliseconds = given == nullptr ? "1" : given;
  if (milliseconds == "error") return state.SkipWithError("no device");
  while (state.KeepRunning()) state.SetIterationTime(std::stod(milliseconds) * 1e-3);
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::RegisterBenchmark("add<f32[2]>(a+b)", report, "ADD")->UseManualTime();
  if (std::getenv("NO_GEMM") == nullptr) benchmark::RegisterBenchmark("gemm", report, "GEMM")->UseManualTime();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
