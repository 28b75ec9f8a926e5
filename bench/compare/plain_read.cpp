// The yardstick for compare: two threads that only read both arrays.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <thread>

namespace {

using Words = std::uint64_t __attribute__((vector_size(64)));

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
std::uint64_t read_both(const char* a, const char* b, std::size_t bytes) {
  Words sum = {};
  for (std::size_t i = 0; i + sizeof(Words) <= bytes; i += sizeof(Words)) {
    Words x, y;
    std::memcpy(&x, a + i, sizeof(Words));
    std::memcpy(&y, b + i, sizeof(Words));
    sum += x ^ y;
  }
  return sum[0] + sum[1] + sum[2] + sum[3] + sum[4] + sum[5] + sum[6] + sum[7];
}

}  // namespace

extern "C" std::uint64_t plain_read(const char* a, const char* b, std::size_t bytes) {
  const std::size_t half = bytes / 2;
  std::uint64_t second = 0;
  std::thread other([&] { second = read_both(a + half, b + half, bytes - half); });
  const std::uint64_t first = read_both(a, b, half);
  other.join();
  return first + second;
}
