// usage: bench_paired TRIALS SLOWDOWN_PERCENT idle|busy
// Prints a line for each trial: opvet's verdict and seconds, then ten old and ten new repetitions, timed in two blocks
// as Google Benchmark does it, for the other rules to judge.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <opvet/speed.hpp>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int repetitions = 10;
constexpr int calls_per_repetition = 10;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A matrix times a vector, whose rows wrap round 256 KiB. Its time is in proportion to its rows.
struct Gemv {
  static constexpr int width = 256;
  std::vector<float> matrix = std::vector<float>(width * width, 0.5F);
  std::vector<float> x = std::vector<float>(width, 2);
  std::vector<float> y = std::vector<float>(width);

  [[gnu::noinline]] void operator()(int rows) {
    for (int i = 0; i < rows; ++i) {
      float sum = 0;
      for (int j = 0; j < width; ++j) sum += matrix[i % width * width + j] * x[j];
      y[i % width] = sum;
    }
  }
};

/// A multiple of 100, so that a whole percentage more is exact.
int rows_in_half_a_millisecond(Gemv& gemv) {
  double best = 1;
  for (int i = 0; i < 50; ++i) best = std::min(best, seconds_of([&] { gemv(1000); }));
  return 100 * int(std::lround(10 * 0.5e-3 / best));
}

void print_block(Gemv& gemv, int rows) {
  const auto repetition = [&] {
    for (int call = 0; call < calls_per_repetition; ++call) gemv(rows);
  };
  for (int i = 0; i < repetitions; ++i) std::cout << ' ' << seconds_of(repetition) / calls_per_repetition;
}

/// Streams through far more memory than the caches hold.
void keep_busy(const std::stop_token& stop) {
  std::vector<char> memory(128 << 20);
  for (char fill = 0; !stop.stop_requested(); ++fill) {
    std::ranges::fill(memory, fill);
    asm volatile("" : : "r"(memory.data()) : "memory");
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  Gemv gemv;
  const int old_rows = rows_in_half_a_millisecond(gemv);
  const int new_rows = old_rows + old_rows / 100 * std::stoi(argv[2]);
  const std::jthread neighbour = std::string(argv[3]) == "busy" ? std::jthread(keep_busy) : std::jthread();
  for (int trial = 0; trial < std::stoi(argv[1]); ++trial) {
    opvet::Report report;
    const double seconds =
        seconds_of([&] { report = opvet::compare_speed([&] { gemv(old_rows); }, [&] { gemv(new_rows); }); });
    std::cout << report.verdict << ' ' << seconds;
    print_block(gemv, old_rows);
    print_block(gemv, new_rows);
    std::cout << '\n';
  }
}
