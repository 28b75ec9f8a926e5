#include "check/inputs/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "check/inputs/families.hpp"
#include "check/inputs/reference.hpp"
#include "check/inputs/scalars.hpp"
#include "check/plan/layouts.hpp"
#include "check/problem/misuse.hpp"
#include "check/problem/numbers.hpp"
#include "tensor/convert.hpp"
#include "tensor/float_format.hpp"

namespace opvet::vetting {
namespace {

/// Elements drawn at random from those of `pool`.
Tensor resampled(const Tensor& pool, const Shape& shape, Dice& dice) {
  Tensor tensor(shape, pool.dtype());
  const std::size_t width = size_of(pool.dtype());
  const std::int64_t choices = pool.size();
  const std::span<std::byte> bytes = bytes_of(tensor);
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    std::memcpy(&bytes[at], static_cast<const std::byte*>(pool.data()) + dice.below(choices) * width, width);
  }
  return tensor;
}

class InputMaker {
 public:
  InputMaker(const Problem& problem, const Case& of, const InputOptions& options)
      : problem_(problem),
        case_(of),
        options_(options),
        build_(problem.builds[of.build]),
        variables_(variables(problem, of.point)) {
    for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
      const Input& input = problem.inputs[i];
      if (input.scalar || input.cotangent_of) continue;
      tensors_.push_back(i);
      const bool any_value = !input.argument.low && !input.argument.high && input.argument.one_of.empty();
      const bool drawn = !input.argument.custom && !input.argument.derived && !input.example;
      if (is_inexact(build_.inputs[i]) && any_value && drawn) may_be_special_.push_back(i);
    }
  }

  std::optional<Inputs> make() {
    if (!applies()) return std::nullopt;
    inputs_ = {named_sizes(problem_, case_.point)};
    inputs_.unused.resize(problem_.inputs.size());
    // An empty tensor stands for one that is not made yet.
    inputs_.values.resize(problem_.inputs.size());
    for (const int pass : {0, 1, 2}) {
      for (std::size_t i = 0; i < problem_.inputs.size(); ++i) {
        const Input& input = problem_.inputs[i];
        if (pass == (input.cotangent_of ? 2 : input.argument.derived ? 1 : 0)) inputs_.values[i] = make(i);
      }
    }
    for (std::size_t i = 0; i < problem_.inputs.size(); ++i) {
      const Input& input = problem_.inputs[i];
      if (!input.argument.unused) continue;
      inputs_.unused[i] =
          call_maker(problem_, input.argument.unused, inputs_, input.name, inputs_.values[i].shape(), DType::boolean);
    }
    inputs_.seed = case_.seed;
    return std::move(inputs_);
  }

 private:
  [[nodiscard]] bool is_unary() const { return tensors_.size() == 1 && options_.elementwise(); }

  [[nodiscard]] bool applies() const {
    if (!is_finite(case_.family) && may_be_special_.empty()) return false;
    if (case_.family == Family::infinities && !is_unary()) return false;
    if (case_.family == Family::patterns && !problem_.options.exhaustive && !is_unary()) return false;
    return std::ranges::none_of(problem_.inputs, [&](const Input& input) {
      return input.index_bound && input.index_bound->evaluate(variables_).value_or(0) == 0 &&
             element_count(*input.shape(variables_)) > 0;
    });
  }

  Tensor make(std::size_t i) {
    const Input& input = problem_.inputs[i];
    Dice dice({case_.seed, 2 + 2 * i + (options_.redrawn == i ? 1 : 0)});
    inputs_.seed = dice.bits() >> 1;
    const DType dtype = build_.inputs[i];
    const Shape shape =
        input.axes
            ? *input.shape(variables_)
            : call_reference(problem_, problem_.job.reference, inputs_, Primal::only).at(*input.cotangent_of).shape();
    if (input.scalar)
      return converted(make_scalar(problem_, case_, inputs_, i, options_.redrawn == i, dice), *input.dtype);
    if (input.example && case_.family == Family::examples) return converted(*input.example, dtype);
    const bool lifted = options_.unrestricted && is_inexact(dtype);
    const Maker& maker = input.argument.derived || lifted ? input.argument.derived : input.argument.custom;
    if (maker) return call_maker(problem_, maker, inputs_, input.name, shape, dtype);
    Tensor values = draw(i, shape, lifted, dice);
    if (case_.layouts[i].kind != Layout::broadcast) return values;
    // What the kernel will see through a stride of 0.
    return copy_of(TensorView(values.data(), dtype, shape, strides_of(shape, case_.layouts[i])));
  }

  Tensor draw(std::size_t i, const Shape& shape, bool lifted, Dice& dice) const {
    const Input& input = problem_.inputs[i];
    const Argument& argument = input.argument;
    Draw draw{.family = input.cotangent_of ? Family::normal : case_.family, .shape = shape, .dtype = build_.inputs[i]};
    if (!lifted) {
      if (!argument.one_of.empty()) return resampled(converted(argument.one_of, draw.dtype), shape, dice);
      draw.low = argument.low;
      draw.high = argument.high;
      draw.nonzero = argument.nonzero;
      if (input.index_bound) {
        draw.low = argument.low.value_or(0);
        draw.high = input.index_bound->evaluate(variables_).value_or(0);
      } else if (input.example && input.example->size() > 0 && !draw.low && !draw.high) {
        if (!keep_within(converted(*input.example, draw.dtype), draw)) {
          return resampled(converted(*input.example, draw.dtype), shape, dice);
        }
      }
    }
    refine(draw, i);
    return is_inexact(draw.dtype) ? draw_floats(draw, dice) : draw_integers(draw, dice);
  }

  /// Sets the range to the example's. False for one whose values are better drawn again as they are: integers,
  /// booleans, and masks that hold infinities.
  static bool keep_within(const Tensor& example, Draw& draw) {
    if (!is_inexact(example.dtype())) return false;
    const Tensor wide = as_wide(example);
    if (!std::ranges::all_of(parts(wide), [](double value) { return std::isfinite(value); })) return false;
    const auto [least, most] = std::ranges::minmax(parts(wide));
    draw.low = least;
    draw.high = std::nextafter(most, HUGE_VAL);
    return true;
  }

  /// Fills in what only some families need.
  void refine(Draw& draw, std::size_t i) const {
    draw.special = !may_be_special_.empty() && may_be_special_[case_.variation % may_be_special_.size()] == i;
    draw.far_out = case_.variation > 0 && !tensors_.empty() && tensors_[0] == i;
    // Of several inputs the first takes the other sign instead, which makes their products very negative.
    if (draw.far_out && draw.family == Family::large_negative && tensors_.size() > 1) {
      draw.family = Family::large_positive;
      draw.far_out = false;
    }
    if (!is_inexact(draw.dtype)) {
      if (tensors_.size() == 1) draw.magnitudes = Magnitudes::all;
    } else if (draw.family == Family::binades && options_.elementwise()) {
      draw.magnitudes = tensors_.size() == 1 ? Magnitudes::all : Magnitudes::moderate;
    }
    const DType output = build_.outputs[0].value_or(build_.dtype);
    if (is_float(output) && float_format(output).mantissa_bits < float_format(draw.dtype).mantissa_bits) {
      draw.halfway_bits = float_format(output).mantissa_bits;
    }
    const auto place = std::ranges::find(tensors_, i) - tensors_.begin();
    draw.first_pattern = case_.variation * element_count(draw.shape);
    // Two 8-bit inputs count through all their pairs; wider ones are only kept apart.
    if (size_of(draw.dtype) == 1) draw.pattern_shift = place % 2 == 1 ? 8 : 0;
    if (size_of(draw.dtype) == 2) draw.first_pattern += place * 12345;
  }

  const Problem& problem_;
  const Case& case_;
  const InputOptions& options_;
  const Build& build_;
  std::vector<std::int64_t> variables_;
  std::vector<std::size_t> tensors_;
  std::vector<std::size_t> may_be_special_;
  Inputs inputs_;
};

}  // namespace

std::optional<Inputs> make_inputs(const Problem& problem, const Case& of, const InputOptions& options) {
  return InputMaker(problem, of, options).make();
}

Tensor call_maker(const Problem& problem, const Maker& maker, const Inputs& known, std::string_view name,
                  const Shape& shape, DType dtype) {
  Request request{.sizes = known.sizes, .shape = shape, .seed = known.seed};
  for (std::size_t i = 0; i < known.values.size(); ++i) {
    const Tensor& value = known.values[i];
    if (value.data() != nullptr) {
      request.inputs.emplace(problem.inputs[i].name, converted(value, reference_dtype(problem, value.dtype())));
    }
  }
  const Tensor made = raising(fmt::format("the generator of {}", name), [&] { return maker(request); });
  require(made.shape() == shape, "the generator of {} gave the shape {}, but {} is needed", name,
          to_string(made.shape()), to_string(shape));
  return converted(made, dtype);
}

}  // namespace opvet::vetting
