#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "commands.hpp"
#include "compare/files.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::cli {
namespace {

struct Arguments {
  std::string actual;
  std::string expected;
  std::optional<std::string> dtypes;
  std::optional<std::string> shape;
  CompareOptions rules;
};

/// "2,3", "2x3", "[2, 3]" or "(6,)". A scalar is "[]".
Shape parse_shape(std::string text) {
  const std::string given = text;
  std::ranges::replace_if(
      text, [](char c) { return std::string_view("[](),x").find(c) != std::string_view::npos; }, ' ');
  Shape shape;
  for (const std::string_view word : split(text, ' ')) {
    if (word.empty()) continue;
    const std::optional<std::int64_t> size = parse_size(word);
    if (!size) throw InputError("--shape", fmt::format("needs sizes such as 2,3, but got '{}'", given));
    shape.push_back(*size);
  }
  return shape;
}

std::vector<DType> parse_dtypes(std::string_view text) {
  std::vector<DType> dtypes;
  for (const std::string_view word : split(text, ',')) {
    const DType dtype = parse_dtype(word);
    if (std::ranges::count(dtypes, size_of(dtype), size_of) > 0) {
      throw InputError("--dtype", fmt::format("takes one dtype of each width, but got '{}'", text));
    }
    dtypes.push_back(dtype);
  }
  return dtypes;
}

Report run(const Arguments& arguments) {
  ReadOptions reading;
  if (arguments.dtypes) reading.dtypes = parse_dtypes(*arguments.dtypes);
  if (arguments.shape) reading.shape = parse_shape(*arguments.shape);
  return compare_files(arguments.actual, arguments.expected, std::move(reading), arguments.rules);
}

}  // namespace

void add_compare_command(Commands& commands) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = commands.add(commands.root(), "compare", "Are two files of tensors the same?",
                                   "opvet compare actual.safetensors expected.npz --rtol 1e-3 --atol 1e-5",
                                   [arguments] { return run(*arguments); });
  command
      .add_option("ACTUAL", arguments->actual, ".npy, .npz, .safetensors, ONNX .pb, raw bytes, or a folder of these")
      ->required();
  command.add_option("EXPECTED", arguments->expected, "The same, in any of those formats")->required();

  CompareOptions& rules = arguments->rules;
  command.add_option("--rtol", rules.rtol, "Allow atol + rtol * |expected|; the defaults go by dtype");
  command.add_option("--atol", rules.atol, "See --rtol");
  command.add_option("--ulp", rules.ulp, "Or allow this many representable values");
  command.add_flag("--bitwise", rules.bitwise, "Or need the same bits");
  command.add_option("--steps", rules.steps, "Or allow this many quantization steps");
  command.add_option("--scale", rules.scale, "The size of one step, which floats need");
  command.add_flag("--equal-nan", rules.equal_nan, "Let NaN match NaN");
  command.add_flag_callback(
      "--no-check-dtype", [arguments] { arguments->rules.check_dtype = false; },
      "Compare the values of tensors whose dtypes differ");
  command.add_option("--threads", rules.threads, "By default, as many as pay off");
  command.add_option("--dtype", arguments->dtypes, "The type of raw bytes and of untyped .npy data, such as bfloat16");
  command.add_option("--shape", arguments->shape, "The shape of raw bytes, such as 2,3; by default the other side's")
      ->needs("--dtype");
}

}  // namespace opvet::cli
