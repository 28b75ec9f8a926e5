#include <gmock/gmock.h>

#include "formats/benchmarks/reading.hpp"
#include "formats/benchmarks/units.hpp"
#include "support/input_error.hpp"

namespace opvet::perf {
namespace {

using testing::HasSubstr;

std::vector<Reading> read(const std::string& text, std::string_view metric = real_time) {
  return parse_results(text, "file", metric);
}

std::string google(const std::string& rows) { return R"({"context": {}, "benchmarks": [)" + rows + "]}"; }

std::string refusal(const std::string& text, std::string_view metric = real_time) {
  try {
    return "read " + read(text, metric).at(0).name;
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Units, AreNormalised) {
  for (const char* name : {"us", "µs", "US", "microseconds", " us/op "}) {
    EXPECT_EQ(parse_unit(name).base, "s") << name;
    EXPECT_EQ(parse_unit(name).factor, 1e-6) << name;
  }
  EXPECT_EQ(parse_unit("GiB/s").factor, 1 << 30);
  EXPECT_EQ(parse_unit("TFLOPS").base, "flop/s");
  EXPECT_EQ(parse_unit("cycles").base, "cycles");
  EXPECT_TRUE(is_rate(parse_unit("MB/s").base));
  EXPECT_FALSE(is_rate(parse_unit("ms").base));
}

TEST(Units, ShowWhetherMoreIsBetter) {
  for (const char* name : {"Throughput", "mem_bandwidth", "FPS", "tokens_per_second", "TFLOPS", "speedup", "it/s"}) {
    EXPECT_TRUE(more_is_better("", name)) << name;
    EXPECT_TRUE(more_is_better(read(std::string("name,") + name + "\na,1").at(0).unit, real_time)) << name;
  }
  for (const char* name : {"real", "cycles", "reciprocal throughput", "throughput_cycles", "stops", "peak_bytes"}) {
    EXPECT_FALSE(more_is_better("", name)) << name;
  }
  EXPECT_FALSE(more_is_better(read("name,throughput (ms)\na,1").at(0).unit, "throughput"));
}

TEST(GoogleBenchmark, TakesTheMedianOfRepetitionsAndIgnoresAggregates) {
  const auto readings = read(google(R"(
      {"name": "a", "real_time": 1, "time_unit": "ms"}, {"name": "a", "real_time": 9000, "time_unit": "us"},
      {"name": "a", "real_time": 2, "time_unit": "ms"}, {"name": "a_mean", "real_time": 4, "time_unit": "ms"},
      {"name": "a_stddev", "real_time": 0, "time_unit": "ms"},
      {"name": "a_BigO", "run_name": "a", "aggregate_name": "BigO"},
      {"name": "b_median", "run_name": "b", "aggregate_name": "median", "real_time": 7, "time_unit": "s"},
      {"name": "b_cv", "run_name": "b", "aggregate_name": "cv", "real_time": NaN, "time_unit": "s"},
      {"name": "running_mean", "real_time": 3, "time_unit": "s"})"));
  ASSERT_EQ(readings.size(), 3);
  EXPECT_DOUBLE_EQ(readings[0].value, 2e-3);
  EXPECT_EQ(readings[1].name, "b");
  EXPECT_EQ(readings[1].value, 7);
  EXPECT_EQ(readings[2].name, "running_mean");
}

TEST(GoogleBenchmark, NamesEveryKindOfBadRow) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"name": "a", "real_time": NaN})", "NaN"},
      {R"({"name": "a", "real_time": null})", "NaN"},
      {R"({"name": "a"})", "NaN"},
      {R"({"name": "a", "real_time": 0.00000000001e-2147483639})", "no number"},
      {R"({"name": "a", "real_time": -Infinity})", "infinite"},
      {R"({"name": "a", "real_time": Infinity})", "infinite"},
      {R"({"name": "a", "real_time": 0})", "zero"},
      {R"({"name": "a", "real_time": -1})", "negative"},
      {R"({"name": "a", "real_time": 1, "time_unit": "days"})", "days"},
      {R"({"name": "a", "real_time": 1, "error_occurred": true, "error_message": "no GPU"})", "no GPU"},
      {R"({"name": "a", "real_time": 1}, {"name": "a", "real_time": NaN}, {"name": "a", "real_time": 1})", "NaN"},
      {R"({"name": "a", "real_time": 1, "repetition_index": 0}, {"name": "a", "real_time": 1, "repetition_index": 0})",
       "repeats"},
      {R"({"name": "a", "real_time": 1}, {"name": "b", "real_time": 1}, {"name": "a", "real_time": 1})", "repeats"}};
  for (const auto& [rows, problem] : cases) EXPECT_THAT(read(google(rows)).at(0).problem, HasSubstr(problem)) << rows;
}

TEST(GoogleBenchmark, ChecksOnlyTheChosenMetric) {
  const std::string file = google(R"({"name": "a", "real_time": 5, "cpu_time": 3, "odd": NaN, "bytes_per_second": 8})");
  EXPECT_TRUE(read(file)[0].usable());
  EXPECT_DOUBLE_EQ(read(file, cpu_time)[0].value, 3e-9);
  EXPECT_EQ(read(file, "bytes_per_second")[0].unit, "B/s");
  EXPECT_THAT(read(file, "odd")[0].problem, HasSubstr("NaN"));
  EXPECT_THAT(refusal(file, "absent"), HasSubstr("does not report the metric 'absent'"));
}

TEST(Hyperfine, RefusesAFailedCommandInBothLayouts) {
  const auto first = read(R"({"results": [{"command": "a", "times": [1, 2, 9], "exit_codes": [0, 0, 0]},
                                          {"command": "b", "times": [1], "exit_codes": [null]}]})");
  EXPECT_EQ(first[0].value, 2);
  EXPECT_THAT(first[1].problem, HasSubstr("signal"));
  const auto second = read(R"({"schema_version": 2, "results": [
      {"command": "a", "measurements": [{"time_wall_clock": {"value": 2, "unit": "second"}, "exit_code": 0}]},
      {"command": "b", "measurements": [{"time_wall_clock": {"value": 2, "unit": "second"}, "exit_code": 7}]}]})");
  EXPECT_EQ(second[0].value, 2);
  EXPECT_THAT(second[1].problem, HasSubstr("status 7"));
  EXPECT_THAT(refusal(R"({"schema_version": 3, "results": []})"), HasSubstr("schema 3"));
}

TEST(PytestBenchmark, ClassIsTheModelAndItsFeatures) {
  const auto machine = [](const std::string& node, const std::string& flags) {
    return read(R"({"machine_info": {"node": ")" + node + R"(", "cpu": {"brand_raw": "Xeon", "flags": [)" + flags +
                R"(]}}, "benchmarks": [{"fullname": "t.py::a", "stats": {"median": 1, "mean": 2}}]})")[0]
        .machine;
  };
  EXPECT_EQ(machine("one", R"("avx2")"), machine("two", R"("avx2")"));
  EXPECT_NE(machine("one", R"("avx2")"), machine("one", R"("avx2", "avx512f")"));
}

TEST(Nvbench, KeepsDevicesApartAndTellsSkipsFromErrors) {
  const std::string time =
      R"("summaries": [{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "0.5"}]}])";
  const auto readings = read(R"({"devices": [{"id": 0, "name": "X"}, {"id": 1, "name": "Y"}, {"id": 2, "name": "X"}],
      "benchmarks": [{"name": "copy", "states": [{"name": "Device=0 T=U8", "device": 0, )" +
                             time + R"(},
      {"name": "Device=1 T=U8", "device": 1, "is_skipped": true, "skip_reason": "no need"},
      {"name": "Device=2", "device": 2, "is_skipped": true, "skip_reason": "Unexpected error: out of memory"}]}]})");
  ASSERT_EQ(readings.size(), 3);
  EXPECT_EQ(readings[0].name, "copy T=U8");
  EXPECT_EQ(readings[0].value, 0.5);
  EXPECT_EQ(readings[1].machine, "Y");
  EXPECT_THAT(readings[1].skipped, HasSubstr("no need"));
  EXPECT_EQ(readings[2].name, "GPU 2: copy");
  EXPECT_THAT(readings[2].problem, HasSubstr("out of memory"));
}

TEST(Catch2, NamesIncludeTheirSections) {
  const auto readings = read(R"(<Catch><Group><TestCase name="t">
      <BenchmarkResults name="a"><mean value="2e3"/></BenchmarkResults>
      <Section name="s"><BenchmarkResults name="a"><failed message="threw"/></BenchmarkResults></Section>
      </TestCase></Group></Catch>)");
  EXPECT_EQ(readings[0].name, "t / a");
  EXPECT_DOUBLE_EQ(readings[0].value, 2e-6);
  EXPECT_EQ(readings[1].name, "t / s / a");
  EXPECT_THAT(readings[1].problem, HasSubstr("threw"));
}

TEST(Csv, ReadsAsPeopleSaveIt) {
  for (const char* text :
       {"\"a,\"\"b\",1.5,ms", "\xEF\xBB\xBFName;Value;Unit\r\n;;\r\na,\"b;1,5;ms\r\n",
        "Timings\n\nbenchmark\ttime (us)\na,\"b\t1500\n", "unit,name,value\ns, \"a,\"\"b\" ,1.5e-3,\n",
        "# made by hand, today\nkernel,latency_ms\n\"a,\"\"b\",1.5\nkernel,latency_ms\n"}) {
    const auto readings = read(text);
    ASSERT_EQ(readings.size(), 1) << text;
    EXPECT_EQ(readings[0].name, "a,\"b") << text;
    EXPECT_EQ(readings[0].unit, "s") << text;
    EXPECT_DOUBLE_EQ(readings[0].value, 1.5e-3) << text;
  }
}

TEST(Csv, NeverGuesses) {
  EXPECT_THAT(read("a,oops\nb,1")[0].problem, HasSubstr("'oops' is not a number (line 1)"));
  EXPECT_THAT(read("a,\nb,1")[0].problem, HasSubstr("not a number"));
  EXPECT_THAT(read("a;1,234")[0].problem, HasSubstr("thousands"));
  EXPECT_THAT(read("a,1,5")[0].problem, HasSubstr("a cell too many"));
  EXPECT_THAT(read("a,1\na,2")[0].problem, HasSubstr("repeats"));
  EXPECT_THAT(refusal("a,1\n\"b,2"), HasSubstr("line 2 opens a quote"));
}

TEST(Csv, IsNotWhatABenchmarkPrintsOnATerminal) {
  EXPECT_THAT(refusal("Running ./bench\nLoad Average: 0.1, 0.2, 0.3\nBM_sum   7 ns   7 ns   5258\n"),
              HasSubstr("--benchmark_out=FILE"));
}

TEST(Results, WithNothingToCompareAreRefused) {
  for (const std::string& text : {std::string(), std::string("name,value\n"), std::string("{}"), google(""),
                                  google(R"({"name": "a", "skipped": true})"), std::string("<Catch2TestRun/>")}) {
    EXPECT_THAT(refusal(text), HasSubstr("file: has nothing to compare")) << text;
  }
  EXPECT_THAT(refusal(R"({"benchmarks": [{"name": "a", "real_time": 1})"), HasSubstr("valid JSON"));
  EXPECT_THAT(refusal("{\"a\":" + std::string(1'000'000, '[')), HasSubstr("nests deeper"));
}

}  // namespace
}  // namespace opvet::perf
