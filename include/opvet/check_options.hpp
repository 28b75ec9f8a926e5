#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opvet/tensor.hpp"
#include "opvet/value.hpp"
#include "opvet/view.hpp"

namespace opvet {

/// The dimensions and parameters of one case.
struct Sizes {
  Details values;            ///< The dimensions, then the parameters, then the variants.
  std::vector<int> choices;  ///< For each parameter and variant, the position of its value among those given.

  /// A dimension or a whole-numbered parameter. Throws std::invalid_argument for an unknown name.
  [[nodiscard]] std::int64_t operator[](std::string_view name) const;
};

/// The sizes that a dimension may take: inclusive limits, or only those in `exact`.
struct SizeChoice {
  std::int64_t low = 0;
  std::optional<std::int64_t> high;
  std::vector<std::int64_t> exact;
};

inline SizeChoice Exactly(std::vector<std::int64_t> sizes) { return {.exact = std::move(sizes)}; }

/// What a callback that makes a tensor is told.
struct Request {
  Sizes sizes;
  Shape shape;                           ///< Of the tensor to make.
  std::uint64_t seed = 0;                ///< The same whenever the case is replayed.
  std::map<std::string, Tensor> inputs;  ///< Those made so far, as the reference gets them. Scalars have rank 0.

  template <Element T>
  [[nodiscard]] In<T> input(const std::string& name) const {
    return In<T>(inputs.at(name));
  }
};

/// Its result must have the requested shape. It may have any dtype, and is rounded to the one that is needed.
using Maker = std::function<Tensor(const Request&)>;

/// How one input is drawn. The functions below make the usual ones.
struct Argument {
  std::optional<DType> dtype;
  std::optional<double> low;   ///< Inclusive.
  std::optional<double> high;  ///< Exclusive.
  bool nonzero = false;
  std::vector<double> one_of;
  std::string index;  ///< The input holds indices into this dimension, or size expression.
  Maker custom;
  Maker derived;  ///< As `custom`, but called once all other inputs are known.
  Maker unused;   ///< Gives a mask of elements that must not affect the result. The kernel finds poison there.
};

inline Argument Range(std::optional<double> low, std::optional<double> high) { return {.low = low, .high = high}; }
inline Argument Index(std::string dimension) { return {.index = std::move(dimension)}; }
inline Argument Custom(Maker maker) { return {.custom = std::move(maker)}; }
inline Argument Derived(Maker maker) { return {.derived = std::move(maker)}; }
inline Argument OneOf(auto... values) { return {.one_of = {static_cast<double>(values)...}}; }

/// The rule for one output. With nothing given, the tolerance is derived.
struct Within {
  std::optional<double> rtol;  ///< With `atol`, the whole tolerance. Either alone adds to the derived one.
  std::optional<double> atol;
  std::optional<double> ulp;    ///< From the correctly rounded result; 0 asks for exactly that.
  std::optional<double> steps;  ///< Quantization steps, each of size `scale`.
  double scale = 1;
  std::optional<int> any_order;  ///< The slices along this axis may come in any order.
  Maker unused;                  ///< Gives a mask of elements that may hold anything.
};

/// Values to try, under a name, in the order in which the callables take them.
using Axes = std::vector<std::pair<std::string, std::vector<Value>>>;

struct CheckOptions {
  std::vector<std::string> dtypes;  ///< Empty: those that the kernel is written for.
  std::map<std::string, SizeChoice> sizes;
  std::vector<std::map<std::string, Value>> cases;  ///< On top of the sweep. They may fix parameters and scalars too.
  std::vector<std::string> assume;                  ///< What the kernel may rely on; see docs/declarations.md.
  std::string device = "cpu";                       ///< Or "cuda": where the kernel's operands are.
  std::optional<double> rtol;                       ///< For every output without a rule of its own.
  std::optional<double> atol;
  std::uint64_t seed = 0;

  std::map<std::string, Argument> args;
  std::map<std::string, Within> outputs;
  Axes params;    ///< Passed to the kernel and the reference.
  Axes variants;  ///< Passed to the kernel alone; every case runs with each.
  std::function<bool(const Sizes&)> where;
  std::string scratch;                       ///< Written like outputs: "counts: int32[b], float32[b n]".
  std::map<std::string, std::string> alias;  ///< An output, and the input whose memory it may share.
  std::vector<TensorView> examples;          ///< One for each input. They run first, unchanged.

  int concurrent = 1;  ///< Threads that call the kernel at once, in a few cases.
  bool huge_strides = false;
  bool exhaustive = false;      ///< Every 8- and 16-bit pattern of each input, and every pair of 8-bit ones.
  bool widen_integers = false;  ///< The reference gets integer inputs as int64.

  std::optional<int> max_shapes;         ///< For kernels that are costly to prepare for a new shape.
  double memory_mib = 256;               ///< A case of the sweep that would need more is left out, and listed.
  std::optional<double> timeout;         ///< Seconds after which a call that has not returned ends the process.
  std::string save;                      ///< A .safetensors file for the smallest failing case.
  std::string reference_device = "cpu";  ///< Or "cuda": where the reference's operands are.
  std::string name;                      ///< The kernel's name in the Report.
};

}  // namespace opvet
