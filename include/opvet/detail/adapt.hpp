#pragma once

// Turns a lambda over typed views into a Function.

#include <functional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "opvet/detail/job.hpp"

namespace opvet::detail {

/// Hands out a Call's operands in the order of a callable's parameters.
class Cursor {
 public:
  explicit Cursor(const Call& call) : call_(call) {}

  const TensorView& tensor(Slot::Role role);

  /// The next scalar input; after the inputs, the next parameter or variant.
  Value value();

  [[nodiscard]] CudaStream stream() const { return call_.stream.value_or(CudaStream()); }

 private:
  const Call& call_;
  std::size_t inputs_ = 0;
  std::size_t outputs_ = 0;
  std::size_t scratch_ = 0;
  std::size_t choices_ = 0;
};

template <class T>
constexpr Slot slot_of() {
  if constexpr (std::is_arithmetic_v<T>) {
    return {Slot::Role::number, dtype_of<T>};
  } else if constexpr (std::is_same_v<T, std::string>) {
    return {Slot::Role::text, DType::uint8};
  } else if constexpr (std::is_same_v<T, CudaStream>) {
    return {Slot::Role::stream, DType::uint8};
  } else {
    static_assert(
        requires(T view) { view.strides(); },
        "parameters must be opvet::In, Out, InOut or Scratch, a number, a std::string or an opvet::CudaStream");
    using E = typename T::value_type;
    if (std::is_same_v<T, Out<E>>) return {Slot::Role::output, dtype_of<E>};
    if (std::is_same_v<T, Scratch<E>>) return {Slot::Role::scratch, dtype_of<E>};
    return {std::is_same_v<T, InOut<E>> ? Slot::Role::in_place : Slot::Role::input, dtype_of<E>};
  }
}

template <class T>
T take(Cursor& cursor) {
  if constexpr (std::is_arithmetic_v<T>) {
    const Value value = cursor.value();
    if (const auto* truth = std::get_if<bool>(&value.variant())) return static_cast<T>(*truth);
    if (const auto* whole = std::get_if<std::int64_t>(&value.variant())) return static_cast<T>(*whole);
    return static_cast<T>(value.number());
  } else if constexpr (std::is_same_v<T, std::string>) {
    return cursor.value().text();
  } else if constexpr (std::is_same_v<T, CudaStream>) {
    return cursor.stream();
  } else {
    return T(cursor.tensor(slot_of<T>().role));
  }
}

/// The null std::function only carries the types.
template <class Callable, class Result, class... Parameters>
Function adapt(Callable callable, const std::function<Result(Parameters...)>& /*types*/) {
  constexpr bool returns_tensor = std::is_same_v<Result, Tensor>;
  constexpr bool returns_tensors = std::is_same_v<Result, std::vector<Tensor>>;
  static_assert(std::is_void_v<Result> || returns_tensor || returns_tensors,
                "write results to opvet::Out parameters, or return an opvet::Tensor or a std::vector of them");
  const auto call = [callable](const Call& operands) -> std::vector<Tensor> {
    Cursor cursor(operands);
    // Braces fix the order in which the operands are taken.
    std::tuple<std::remove_cvref_t<Parameters>...> arguments{take<std::remove_cvref_t<Parameters>>(cursor)...};
    if constexpr (returns_tensor) {
      return {std::apply(callable, arguments)};
    } else if constexpr (returns_tensors) {
      return std::apply(callable, arguments);
    } else {
      std::apply(callable, arguments);
      return {};
    }
  };
  return {.call = call,
          .fills_outputs = std::is_void_v<Result>,
          .takes_stream = (std::is_same_v<std::remove_cvref_t<Parameters>, CudaStream> || ...),
          .slots = std::vector<Slot>{slot_of<std::remove_cvref_t<Parameters>>()...}};
}

template <class Member>
struct Unbound;
template <class Result, class Class, class... Parameters, bool Noexcept>
struct Unbound<Result (Class::*)(Parameters...) const noexcept(Noexcept)> : std::function<Result(Parameters...)> {};
template <class Result, class Class, class... Parameters, bool Noexcept>
struct Unbound<Result (Class::*)(Parameters...) noexcept(Noexcept)> : std::function<Result(Parameters...)> {};

template <class Callable>
concept FixedTypes = requires(Callable callable) { std::function(callable); };

/// `callable` must outlive the Function. One written as `[]<class T>(...)` is instantiated for T.
template <class T, class Callable>
Function adapt(Callable& callable) {
  if constexpr (FixedTypes<std::decay_t<Callable>>) {
    return adapt(std::ref(callable), decltype(std::function(callable))());
  } else {
    const auto call = [&callable](auto&... arguments) { return callable.template operator()<T>(arguments...); };
    return adapt(call, Unbound<decltype(&Callable::template operator()<T>)>());
  }
}

}  // namespace opvet::detail
