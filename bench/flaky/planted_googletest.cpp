// A GoogleTest suite with one planted flake. The variable PLANT holds "KIND RATE TESTS VICTIM A B C", where the last
// four are the numbers of the test that fails and of those that have a part in it.

#include <gtest/gtest.h>
#include <sched.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <random>
#include <sstream>
#include <thread>

namespace {

struct Plant {
  std::string kind = "healthy";
  double rate = 1;
  int tests = 10, victim = 0, a = 1, b = 2, c = 3;
};

Plant plant;
bool a_ran = false, b_ran = false, c_ran = false, polluted = false;
int victim_runs = 0;

constexpr std::size_t scratch_size = 3000;
unsigned char* volatile scratch = nullptr;  // Volatile, so that the compiler keeps each use of the heap.

bool by_chance() {
  std::random_device entropy;
  return std::uniform_real_distribution()(entropy) < plant.rate;
}

void use_scratch(int fill) {
  scratch = static_cast<unsigned char*>(std::malloc(scratch_size));
  std::memset(scratch, fill, scratch_size);
  std::free(scratch);
}

bool scratch_holds_over(int most) {
  scratch = static_cast<unsigned char*>(std::malloc(scratch_size));
  const int byte = scratch[scratch_size / 2];
  std::free(scratch);
  return byte > most;
}

int thread_count() {
  if (const char* count = std::getenv("OMP_NUM_THREADS")) return std::stoi(count);
  cpu_set_t cpus{};
  ::sched_getaffinity(0, sizeof cpus, &cpus);
  return CPU_COUNT(&cpus);
}

/// Threads add to one counter with a load and a store. With too little work they seldom meet.
bool loses_an_update() {
  const int steps = by_chance() ? 200 : 0;
  std::atomic<int> counter = 0;
  std::vector<std::jthread> threads(thread_count());
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < steps; ++i) {
        const int seen = counter;
        if (i == 0) std::this_thread::sleep_for(std::chrono::microseconds(500));
        counter = seen + 1;
      }
    });
  }
  for (std::jthread& thread : threads) thread.join();
  return counter != steps * std::ssize(threads);
}

bool takes_wide_path() {
  const char* cap = std::getenv("ONEDNN_MAX_CPU_ISA");
  return cap == nullptr || std::string_view(cap).starts_with("AVX");
}

bool seed_is_bad() {
  std::mt19937_64 random(testing::UnitTest::GetInstance()->random_seed());
  return std::uniform_real_distribution()(random) < plant.rate;
}

const std::map<std::string, std::function<bool()>> faults = {
    {"polluter", [] { return polluted; }},
    {"cleaners", [] { return polluted; }},
    {"two", [] { return a_ran && b_ran && by_chance(); }},
    {"three", [] { return a_ran && b_ran && c_ran && by_chance(); }},
    {"needs", [] { return !a_ran && by_chance(); }},
    {"second-run", [] { return victim_runs++ > 0 && by_chance(); }},
    {"uninitialized", [] { return scratch_holds_over(0) && by_chance(); }},
    {"dirty-memory", [] { return scratch_holds_over(0) && by_chance(); }},
    {"race", loses_an_update},
    {"randomness", seed_is_bad},
    {"instruction-set", [] { return takes_wide_path() && by_chance(); }},
    {"always", [] { return true; }},
    {"coin", by_chance},
    {"healthy", [] { return false; }},
};

class Numbered : public testing::Test {
 public:
  explicit Numbered(int number) : number_(number) {}

  void TestBody() override {
    a_ran = a_ran || number_ == plant.a;
    b_ran = b_ran || number_ == plant.b;
    c_ran = c_ran || number_ == plant.c;
    if (number_ == plant.a) polluted = by_chance();
    if (plant.kind == "cleaners" && (number_ == plant.b || number_ == plant.c)) polluted = false;
    if (plant.kind == "dirty-memory" && number_ == plant.a) use_scratch(0x55);
    EXPECT_FALSE(number_ == plant.victim && faults.at(plant.kind)()) << "the planted fault";
  }

 private:
  int number_;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (const char* text = std::getenv("PLANT")) {
    std::istringstream(text) >> plant.kind >> plant.rate >> plant.tests >> plant.victim >> plant.a >> plant.b >>
        plant.c;
  }
  for (int i = 0; i < plant.tests; ++i) {
    testing::RegisterTest(("Group" + std::to_string(i / 25)).c_str(), ("Test" + std::to_string(i)).c_str(), nullptr,
                          nullptr, __FILE__, __LINE__, [i] { return new Numbered(i); });
  }
  return RUN_ALL_TESTS();
}
