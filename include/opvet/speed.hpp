#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "opvet/cuda_stream.hpp"
#include "opvet/report.hpp"
#include "opvet/tensor.hpp"

// Did it get slower? Margins are fractions: 0.02 is 2%. Options that make no sense throw std::invalid_argument.
namespace opvet {

/// The margin of the benchmarks whose names fit a pattern, in which `*` stands for any text. The last that fits wins.
struct Margin {
  std::string pattern;
  double fraction = 0;
};

struct SpeedOptions {
  double margin = 0.02;        ///< A pass shows that any slowdown is smaller than this.
  double budget = 10;          ///< Seconds, after which the verdict is inconclusive.
  std::function<void()> sync;  ///< Waits for a device. It is called before the clock starts and before it stops.

  /// Contiguous, writable buffers that both callables fill. They are poisoned before a call, and compared after it.
  std::vector<TensorView> outputs;
  bool check_results = true;   ///< Whether `outputs` and returned tensors are compared.
  std::optional<double> rtol;  ///< By default a third of the square root of the dtype's epsilon.
  std::optional<double> atol;  ///< By default `rtol` times the typical size of an element.
  std::string name;            ///< The Report's subject.

  /// Times each call with CUDA events on this stream of the current device, and clears the device's cache before it.
  std::optional<CudaStream> stream;
};

namespace detail {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// A callable as the timer sees it.
struct Timed {
  std::function<void(std::int64_t calls)> repeat;

  /// Calls it once, and gives copies of its results. The names of those that it returned start with "output".
  std::function<std::vector<NamedTensor>()> results;
};

[[nodiscard]] std::vector<NamedTensor> copy_result(const TensorView& result);

template <class Callable>
Timed timed(Callable& callable, const std::function<void()>& sync) {
  using Result = std::invoke_result_t<Callable&>;
  const auto repeat = [&callable](std::int64_t calls) {
    for (std::int64_t i = 0; i < calls; ++i) {
      // The optimiser must take it that the result is read, and that the inputs have changed.
      if constexpr (std::is_void_v<Result>) {
        callable();
        asm volatile("" : : "r"(&callable) : "memory");
      } else {
        const auto& result = callable();
        asm volatile("" : : "r"(&callable), "r"(&result) : "memory");
      }
    }
  };
  return {repeat, [&callable, &sync]() -> std::vector<NamedTensor> {
            if constexpr (std::convertible_to<Result, TensorView>) {
              const auto& result = callable();
              if (sync) sync();
              return copy_result(result);
            } else {
              static_cast<void>(callable());
              if (sync) sync();
              return {};
            }
          }};
}

Report compare_timed(const Timed& old_code, const Timed& new_code, const SpeedOptions& options);

}  // namespace detail

/// Times two callables in interleaved pairs until it is known whether the new one is slower. If they return something
/// that converts to a TensorView, such as a `std::vector<float>`, their results must agree too.
template <std::invocable Old, std::invocable New>
Report compare_speed(Old&& old_code, New&& new_code, const SpeedOptions& options = {}) {
  return detail::compare_timed(detail::timed(old_code, options.sync), detail::timed(new_code, options.sync), options);
}

/// What assert_not_slower throws.
struct SpeedFailure : std::runtime_error {
  explicit SpeedFailure(Report failed) : std::runtime_error(to_text(failed)), report(std::move(failed)) {}

  Report report;
};

/// Throws SpeedFailure for any verdict but pass.
template <std::invocable Old, std::invocable New>
void assert_not_slower(Old&& old_code, New&& new_code, const SpeedOptions& options = {}) {
  Report report = compare_speed(old_code, new_code, options);
  if (!report.passed()) throw SpeedFailure(std::move(report));
}

struct CommandSpeedOptions {
  double margin = 0.02;
  std::vector<Margin> margins;
  double budget = 60;              ///< Seconds. A command that is still running then is killed.
  std::string metric = "real";     ///< "real", "cpu", or the name of a suite's counter.
  bool higher_is_better = false;   ///< Rates, such as bytes_per_second, need not say so.
  std::vector<std::string> skip;   ///< Patterns of a suite's benchmarks to leave out.
  bool whole = false;              ///< Times a suite as one command.
  std::function<void()> on_round;  ///< Called before each run of a command. It may throw to stop the comparison.
};

/// Times two lines of shell in interleaved pairs. Google Benchmark executables and pytest-benchmark suites are
/// recognised, and compared benchmark by benchmark.
Report compare_commands(const std::string& old_command, const std::string& new_command,
                        const CommandSpeedOptions& options = {});

struct GateOptions {
  bool update = false;  ///< Whether to store the run.
  std::optional<double> margin;
  std::vector<Margin> margins;
  std::filesystem::path machine;  ///< Describes the machine of results that name none.
  std::string metric;             ///< "real", "cpu", or a counter's name. Empty: the baseline's.
  bool higher_is_better = false;  ///< The baseline remembers it. Rates need not say so.
};

/// Judges benchmark result files against a stored baseline. A file that cannot be used gives an invalid Report.
Report gate_speed(const std::vector<std::filesystem::path>& results, const std::filesystem::path& baseline,
                  const GateOptions& options = {});

struct RecordOptions {
  bool reset = false;               ///< First forgets all runs from the results' class of machine.
  std::vector<std::string> accept;  ///< Only pins the benchmarks that fit these patterns at their new level.
  std::filesystem::path machine;
  std::string metric;  ///< Empty: the baseline's, or "real" for a new one.
  bool higher_is_better = false;
};

/// Adds result files to a baseline, which is created if it is absent. If any result is invalid, nothing is stored.
Report record_speed(const std::vector<std::filesystem::path>& results, const std::filesystem::path& baseline,
                    const RecordOptions& options = {});

}  // namespace opvet
