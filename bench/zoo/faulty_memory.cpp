// Kernels that mishandle memory, layouts or state.

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <mutex>
#include <thread>

#include "references.hpp"

namespace zoo {
namespace {

namespace ref = reference;
using opvet::Scratch;

/// A load whose value goes unused, as that of a spare lane does.
template <class T>
void touch(const T* address) {
  [[maybe_unused]] const T value = *static_cast<const volatile T*>(address);
}

void add(In<float> a, In<float> b, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) y[i] = a[i] + b[i];
}

void add_leaves_out_its_tail(In<float> a, In<float> b, Out<float> y) {
  for (Size i = 0; i < (y.size() > 32 ? y.size() / 2 * 2 : y.size()); ++i) y(i) = a(i) + b(i);
}

void add_stores_whole_vectors(In<float> a, In<float> b, Out<float> y) {
  add(std::move(a), std::move(b), y);
  for (Size i = y.size(); y.is_contiguous() && i % 4 != 0; ++i) y.data()[i] = 0;
}

template <bool Overreads>
void add_int8(In<std::int8_t> a, In<std::int8_t> b, Out<std::int8_t> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = static_cast<std::int8_t>(a(i) + b(i));
  if (Overreads && b.size() % 8 != 0) touch(&b(b.size() - 1) + 1);
}

void add_peeks_before_the_start(In<float> a, In<float> b, Out<float> y) {
  if (a.size() > 16) touch(a.data() - 1);
  add(a, std::move(b), std::move(y));
}

void add_ignores_the_output_strides(In<float> a, In<float> b, Out<float> y) {
  const bool dense = y.stride(0) == 1 && a.is_contiguous();
  for (Size i = 0; i < y.size(); ++i) (dense ? y.data()[i] : y[i]) = a[i] + b[i];
}

void add_peels_the_wrong_count(In<float> a, In<float> b, Out<float> y) {
  add(a, b, y);
  if (y.size() >= 16 && std::bit_cast<std::uintptr_t>(a.data()) % 16 != 0 && y.size() % 4 == 0) y(3) = a(2) + b(3);
}

void add_with_32_bit_offsets(In<float> a, In<float> b, Out<float> y) {
  // As an unsigned number modulo 2^31, so that the wrong address is at least a mapped one.
  for (Size i = 0; i < y.size(); ++i) y(i) = a.data()[i * a.stride(0) & INT32_MAX] + b(i);
}

void add_counts_in_16_bits(In<float> a, In<float> b, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = a(static_cast<std::uint16_t>(i)) + b(i);
}

void add_is_wrong_on_wide_vectors(In<float> a, In<float> b, int lanes, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = a(i) + b(lanes == 16 && i % 16 == 15 ? i - 1 : i);
}

void add_into_its_input(opvet::InOut<float> a, In<float> b, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = a(i) + b(i);
  if (a.size() > 1 && a.stride(0) == 1) a(a.size() - 1) = y(y.size() - 1);
}

void add_leaves_rounding_upward(In<float> a, In<float> b, Out<float> y) {
  add(std::move(a), std::move(b), y);
  if (y.size() % 8 == 1) std::fesetround(FE_UPWARD);
}

float inner(const In<float>& a, const In<float>& b, Size i, Size j) {
  float total = 0;
  for (Size k = 0; k < a.size(1); ++k) total += a(i, k) * b(k, j);
  return total;
}

void matmul_skips_the_corner_tile(In<float> a, In<float> b, Out<float> y) {
  for (Size i = 0; i < y.size(0); ++i) {
    for (Size j = 0; j < y.size(1); ++j) {
      if (i < std::max<Size>(y.size(0) / 64, 1) * 64 || j < std::max<Size>(y.size(1) / 64, 1) * 64) {
        y(i, j) = inner(a, b, i, j);
      }
    }
  }
}

void sum_takes_stride_0_for_unset(In<float> x, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) {
    y(i) = 0;
    for (Size j = 0; j < (x.stride(1) == 0 ? std::min<Size>(x.size(1), 1) : x.size(1)); ++j) y(i) += x(i, j);
  }
}

void sum_starts_from_the_first_element(In<float> x, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) {
    for (Size j = 0; j < x.size(1); ++j) y(i) = j == 0 ? x(i, j) : y(i) + x(i, j);
  }
}

void sum_never_clears_its_output(In<float> x, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) {
    if (x.size(1) < 64) y(i) = 0;
    for (Size j = 0; j < x.size(1); ++j) y(i) += x(i, j);
  }
}

void sum_masks_the_gap_by_multiplying(In<float> x, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) {
    const bool gap = i + 1 < y.size() && x.stride(1) == 1 && x.stride(0) > x.size(1) && x.size(1) > 0;
    y(i) = gap ? 0 * x(i, x.size(1)) : 0;
    for (Size j = 0; j < x.size(1); ++j) y(i) += x(i, j);
  }
}

/// Its scratch has room for 16 partial sums, which is enough up to 1024 columns.
void sum_outgrows_its_scratch(In<float> x, Out<float> y, Scratch<float> partial) {
  for (Size i = 0; i < y.size(); ++i) {
    y(i) = 0;
    for (Size start = 0; start < x.size(1); start += 64) {
      float& part = partial.data()[std::min<Size>(start / 64, 16)] = 0;
      for (Size j = start; j < std::min(x.size(1), start + 64); ++j) part += x(i, j);
      y(i) += part;
    }
  }
}

/// The second thread may add its half before the first has cleared the total.
void sum_clears_and_adds_in_one_launch(In<float> x, Out<float> y) {
  static std::atomic<unsigned> launches;
  const bool second_is_early = x.size(1) > 128 && ++launches % 5 == 0;
  for (Size i = 0; i < y.size(); ++i) {
    y(i) = 0;
    for (Size j = 0; j < (second_is_early ? x.size(1) / 2 : x.size(1)); ++j) y(i) += x(i, j);
  }
}

/// Each access is locked, so the fault is one of logic alone.
void gemv_shares_one_buffer(In<float> a, In<float> x, Out<float> y) {
  static std::mutex mutex;
  static std::vector<float> packed;
  std::unique_lock lock(mutex);
  packed.resize(std::max<std::size_t>(packed.size(), x.size()));
  for (Size k = 0; k < x.size(); ++k) packed[k] = x(k);
  lock.unlock();
  std::this_thread::yield();
  lock.lock();
  for (Size i = 0; i < y.size(); ++i) {
    y(i) = 0;
    for (Size k = 0; k < x.size(); ++k) y(i) += a(i, k) * packed[k];
  }
}

void axpy_keeps_alpha_for_a_shape(float alpha, In<float> a, In<float> b, Out<float> y) {
  static std::pair<Size, float> plan = {-1, 0};
  if (plan.first != y.size()) plan = {y.size(), alpha};
  for (Size i = 0; i < y.size(); ++i) y(i) = plan.second * a(i) + b(i);
}

void running_sum_clears_its_output_first(In<float> x, Out<float> y) {
  for (Size i = 0; i < y.size(); ++i) {
    y(i) = i > 0 ? y(i - 1) : 0;
    y(i) += x(i);
  }
}

}  // namespace

std::vector<Specimen> faulty_memory() {
  return {
      faulty({"vector tail", "unwritten"}, "add leaves out its tail", add_leaves_out_its_tail, ref::add, binary),
      faulty({"vector tail", "out-of-bounds"}, "add stores whole vectors", add_stores_whole_vectors, ref::add, binary),
      faulty({"vector tail", "unwritten"}, "matmul skips the corner tile", matmul_skips_the_corner_tile, ref::matmul,
             product),
      faulty({"read past the end", "out-of-bounds"}, "add loads whole vectors", add_int8<true>, add_int8<false>,
             binary),
      faulty({"read past the end", "out-of-bounds"}, "add peeks before the start", add_peeks_before_the_start, ref::add,
             binary),
      faulty({"strides", "values"}, "add ignores the output's strides", add_ignores_the_output_strides, ref::add,
             "m n, m n -> m n"),
      faulty({"broadcast", "values"}, "sum takes stride 0 for one element", sum_takes_stride_0_for_unset, ref::sum,
             reduction),
      faulty({"empty reduction", "unwritten"}, "sum starts from the first element", sum_starts_from_the_first_element,
             ref::sum, reduction),
      faulty({"alignment", "values"}, "add peels the wrong count", add_peels_the_wrong_count, ref::add, binary),
      faulty({"old output", "uninitialized"}, "long sum never clears its output", sum_never_clears_its_output, ref::sum,
             reduction),
      faulty({"unused slots", "out-of-bounds"}, "sum masks a gap by multiplying", sum_masks_the_gap_by_multiplying,
             ref::sum, reduction),
      faulty({"workspace", "out-of-bounds"}, "sum outgrows its scratch", sum_outgrows_its_scratch, ref::sum, reduction,
             {.scratch = "16"}),
      faulty({"input overwritten", "input-modified"}, "add writes to its input", add_into_its_input, ref::add, binary),
      faulty({"overlap", "values"}, "running sum clears its output first", running_sum_clears_its_output_first,
             ref::running_sum, "x: n -> y: n", {.alias = {{"y", "x"}}}),
      faulty({"offsets and limits", "values"}, "add with 32-bit offsets", add_with_32_bit_offsets, ref::add, binary,
             {.huge_strides = true}),
      faulty({"offsets and limits", "values"}, "add counts in 16 bits", add_counts_in_16_bits, ref::add, binary),
      faulty({"variants", "values"}, "add is wrong on wide vectors", add_is_wrong_on_wide_vectors, ref::add, binary,
             {.variants = {{"lanes", {4, 8, 16}}}}),
      faulty({"race", "nondeterministic"}, "sum clears and adds in one launch", sum_clears_and_adds_in_one_launch,
             ref::sum, reduction),
      faulty({"shared scratch", "nondeterministic"}, "gemv shares one buffer", gemv_shares_one_buffer, ref::gemv,
             "m k, k -> m", {.concurrent = 4}),
      faulty({"stale cache", "stale"}, "axpy keeps alpha for a shape", axpy_keeps_alpha_for_a_shape, ref::axpy,
             "alpha: scalar, n, n -> n"),
      faulty({"floating-point mode", "fp-mode"}, "add leaves rounding upward", add_leaves_rounding_upward, ref::add,
             binary),
  };
}

}  // namespace zoo
