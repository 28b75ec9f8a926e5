#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "check/problem/signature.hpp"

namespace opvet::vetting {

/// The operands that a declaration is about: all, some by name, or none.
class Scope {
 public:
  /// An empty name stands for all.
  void add(std::string_view name) { names_.emplace_back(name); }
  [[nodiscard]] bool covers(std::string_view name) const;

 private:
  std::vector<std::string> names_;
};

/// What the user lets the kernel rely on: the `assume` list, parsed.
struct Assumptions {
  Scope contiguous;
  Scope rows;                  ///< The last axis has stride 1.
  Scope clobbers;              ///< Inputs that the kernel may overwrite.
  Scope zeroed;                ///< Outputs and scratch that arrive cleared.
  Scope order_free;            ///< Outputs whose last axis may come in any order.
  std::int64_t alignment = 1;  ///< Bytes, of each base address.
  std::int64_t slack = 0;      ///< Bytes past each operand that may be read.
  bool finite = false;
  bool nonempty = false;
  bool varies = false;              ///< Results may differ between runs, within the tolerance.
  bool any_tie = false;             ///< Exact ties may be broken either way.
  bool default_stream = false;      ///< A CUDA kernel may launch on any stream.
  double intermediate_epsilon = 0;  ///< Operands and intermediate results may be rounded so coarsely.
  double accumulator_epsilon = 0;   ///< Running sums too.
};

/// Throws std::invalid_argument for an unknown declaration or operand.
[[nodiscard]] Assumptions parse_assumptions(std::span<const std::string> declarations, const Signature& signature);

}  // namespace opvet::vetting
