#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "opvet/check.hpp"

namespace zoo {

using opvet::bfloat16;
using opvet::float16;
using opvet::In;
using opvet::Out;
using Size = std::int64_t;

inline constexpr const char* unary = "n -> n";
inline constexpr const char* binary = "n, n -> n";
inline constexpr const char* rows = "m n -> m n";
inline constexpr const char* reduction = "m n -> m";
inline constexpr const char* product = "m k, k n -> m n";
inline constexpr const char* attending = "q d, k d, k d -> q d";

/// What was planted in a kernel, and the kind of finding that should name it. Empty for an honest kernel.
struct Fault {
  std::string kind;
  std::string finding;
};

struct Specimen {
  std::string name;
  Fault fault;
  opvet::detail::Job job;  ///< As `opvet::check` makes it. The peers need its parts.
};

/// The reference works in double alone, so the tolerance learns nothing from its rounding in float.
template <class Kernel, class Reference>
Specimen faulty(Fault fault, std::string name, Kernel& kernel, Reference& reference, const char* signature,
                opvet::CheckOptions options = {}) {
  options.name = name;
  return {std::move(name),
          std::move(fault),
          {.stages = {{.kernels = {opvet::detail::adapt<float>(kernel)}}},
           .reference = opvet::detail::adapt<double>(reference),
           .signature = signature,
           .options = std::move(options)}};
}

template <class Kernel, class Reference>
Specimen honest(std::string name, Kernel& kernel, Reference& reference, const char* signature,
                opvet::CheckOptions options = {}) {
  return faulty({}, std::move(name), kernel, reference, signature, std::move(options));
}

/// A kernel or reference that applies `Function` to each element, in `Work` arithmetic.
template <class T, class Work, Work Function(Work)>
void each(In<T> x, Out<T> y) {
  for (Size i = 0; i < x.size(); ++i) y[i] = Function(x[i]);
}

std::vector<Specimen> faulty_memory();
std::vector<Specimen> faulty_numbers();
std::vector<Specimen> honest_loops();
std::vector<Specimen> libraries();

/// Whether twelve contiguous inputs of normal values pass under `assert_close`'s tolerances, and under 1e-2.
struct PeerVerdicts {
  bool assert_close = true;
  bool loose = true;
};

PeerVerdicts ask_peers(const opvet::detail::Job& job);

}  // namespace zoo
