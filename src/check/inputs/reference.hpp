#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "check/inputs/inputs.hpp"
#include "check/problem/misuse.hpp"

namespace opvet::vetting {

/// The reference or a generator could not handle a case, which is therefore skipped.
struct Raised : std::runtime_error {
  using std::runtime_error::runtime_error;
  bool misfit = false;  ///< It gave results, but not those that the signature describes.
};

/// Calls user code, and turns what it throws into Raised.
auto raising(std::string_view who, auto call) {
  try {
    return call();
  } catch (const Misuse&) {
    throw;
  } catch (const std::exception& error) {
    throw Raised(fmt::format("{} raised {}", who, error.what()));
  }
}

/// What the reference gets for an input of this dtype.
[[nodiscard]] DType reference_dtype(const Problem& problem, DType dtype);

enum class Primal { with_cotangents, only };

/// Calls the problem's reference, or its float32 form, on copies of the inputs. Throws Raised.
[[nodiscard]] std::vector<Tensor> call_reference(const Problem& problem, const Function& reference,
                                                 const Inputs& inputs, Primal primal = Primal::with_cotangents);

/// Gives a callable a tensor of its own.
[[nodiscard]] Operand operand_of(const Tensor& tensor, bool scalar = false);

/// Adds the overwritten inputs to a callable's results, unless it returned something for them too.
void insert_in_place(const Problem& problem, std::vector<Tensor>& results,
                     const std::function<Tensor(std::size_t input)>& read_input);

}  // namespace opvet::vetting
