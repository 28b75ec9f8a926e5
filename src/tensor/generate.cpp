#include "opvet/generate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/parallel.hpp"
#include "tensor/convert.hpp"
#include "tensor/float_format.hpp"
#include "tensor/random.hpp"
#include "tensor/ranges.hpp"
#include "tensor/standard_arithmetic.hpp"

namespace opvet {
namespace {

constexpr std::int64_t piece_size = 1024;
constexpr std::int64_t task_bytes = 2 << 20;  // A huge page, so that no two threads wait for the same one.

/// Calls `fill(first, count)` for each piece of `size` numbers.
template <class Fill>
void fill_in_pieces(std::int64_t size, std::int64_t width, int threads, const Fill& fill) {
  const std::int64_t task_size = task_bytes / width;
  TaskQueue tasks((size + task_size - 1) / task_size);
  run_threads(threads_for(static_cast<double>(size) * sizeof(double), threads), tasks, [&](int /*thread*/) {
    while (const auto task = tasks.take()) {
      const std::int64_t end = std::min(size, (*task + 1) * task_size);
      for (std::int64_t at = *task * task_size; at < end; at += piece_size) fill(at, std::min(piece_size, end - at));
    }
  });
}

/// A whole scalar hides a kernel that takes it as an integer, so it is drawn again from other streams.
void give_fraction(const Tensor& scalar, std::uint64_t seed, const Interval& interval) {
  constexpr std::uint64_t tries = 4096;
  const DType dtype = real_dtype(scalar.dtype());
  const FloatFormat format = float_format(dtype);
  // Values have fractions only near zero, which may be a small part of the interval.
  const double limit = 1 / format.epsilon();
  const Interval near{std::max(interval.low, -limit), std::min(interval.high, limit), interval.least, interval.most};
  for (std::uint64_t id = 1; id < tries && near.low < near.high; ++id) {
    double value = 0;
    to_double(scalar.data(), dtype, 1, &value);
    if (value != std::trunc(value)) return;
    fill_interval({seed, id}, 0, near, Resolution::fine, {&value, 1});
    from_double({&value, 1}, dtype, scalar.data());
  }
}

void fill_floats(const Tensor& tensor, const GenerateOptions& options) {
  const DType dtype = real_dtype(tensor.dtype());
  const Interval interval = float_interval(options, dtype);
  const Resolution resolution = dtype == DType::float64 ? Resolution::fine : Resolution::coarse;
  const auto width = static_cast<std::int64_t>(size_of(dtype));
  const std::int64_t size = tensor.size() * (is_complex(tensor.dtype()) ? 2 : 1);
  fill_in_pieces(size, width, options.threads, [&](std::int64_t first, std::size_t count) {
    alignas(64) std::array<double, piece_size> values;
    fill_interval({options.seed, 0}, first, interval, resolution, {values.data(), count});
    from_double({values.data(), count}, dtype, static_cast<std::byte*>(tensor.data()) + first * width);
  });
  if (tensor.size() == 1) give_fraction(tensor, options.seed, interval);
}

template <class T>
void fill_integers(const Tensor& tensor, const GenerateOptions& options) {
  const IntegerRange range = integer_range(options, tensor.dtype());
  const std::span<T> values = tensor.values<T>();
  fill_in_pieces(tensor.size(), sizeof(T), options.threads, [&](std::int64_t first, std::size_t count) {
    alignas(64) std::array<std::uint64_t, piece_size> words;
    fill_bits({options.seed, 0}, {words.data(), count}, first / 2);
    std::transform(words.begin(), words.begin() + count, &values[first],
                   [range](std::uint64_t word) { return static_cast<T>(detail::among(word, range)); });
  });
  if constexpr (std::is_same_v<T, bool>) {
    if (range.choices == 2 && values.size() > 1 && std::ranges::find(values, !values[0]) == values.end()) {
      values.back() = !values[0];
    }
  }
}

}  // namespace

Tensor make_tensor(Shape shape, DType dtype, const GenerateOptions& options) {
  const StandardArithmetic arithmetic;
  Tensor tensor(std::move(shape), dtype);
  visit(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      fill_integers<T>(tensor, options);
    } else {
      fill_floats(tensor, options);
    }
  });
  return tensor;
}

}  // namespace opvet
