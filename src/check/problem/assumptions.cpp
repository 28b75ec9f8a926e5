#include "check/problem/assumptions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <stdexcept>

#include "support/text.hpp"

namespace opvet::vetting {
namespace {

std::int64_t parse_bytes(std::string_view text) {
  const std::int64_t bytes = parse_whole<std::int64_t>(text).value_or(0);
  if (bytes < 1 || bytes > 4096) {
    throw std::invalid_argument("it needs a number of bytes from 1 to 4096 after a colon");
  }
  return bytes;
}

double epsilon_of(std::string_view type) {
  if (type == "tf32" || type == "float16") return 0x1p-10;
  if (type == "bfloat16") return 0x1p-7;
  if (type == "float32") return 0x1p-23;
  throw std::invalid_argument("it needs float32, tf32, float16 or bfloat16 after a colon");
}

void declare(Assumptions& assumed, std::string_view word, std::string_view detail, const Signature& signature) {
  static const std::map<std::string_view, Scope Assumptions::*> scopes = {
      {"contiguous", &Assumptions::contiguous}, {"rows", &Assumptions::rows},
      {"clobbers", &Assumptions::clobbers},     {"zeroed", &Assumptions::zeroed},
      {"order-free", &Assumptions::order_free},
  };
  static const std::map<std::string_view, bool Assumptions::*> flags = {
      {"finite", &Assumptions::finite},
      {"nonempty", &Assumptions::nonempty},
      {"varies", &Assumptions::varies},
      {"any-tie", &Assumptions::any_tie},
      {"default-stream", &Assumptions::default_stream},
  };
  if (scopes.contains(word)) {
    const bool known = position(signature.inputs, detail) || position(signature.outputs, detail) ||
                       position(signature.scratch, detail) || (signature.open && detail.starts_with("output "));
    if (!detail.empty() && !known) throw std::invalid_argument("the signature has no such operand");
    (assumed.*scopes.at(word)).add(detail);
  } else if (flags.contains(word) && detail.empty()) {
    assumed.*flags.at(word) = true;
  } else if (word == "aligned") {
    if (!std::has_single_bit(std::uint64_t(parse_bytes(detail))))
      throw std::invalid_argument("it needs a power of two");
    assumed.alignment = std::max(assumed.alignment, parse_bytes(detail));
  } else if (word == "slack") {
    assumed.slack = std::max(assumed.slack, parse_bytes(detail));
  } else if (word == "accumulate") {
    assumed.intermediate_epsilon = std::max(assumed.intermediate_epsilon, epsilon_of(detail));
    // tf32 rounds the factors, and sums in float32.
    if (detail != "tf32") assumed.accumulator_epsilon = std::max(assumed.accumulator_epsilon, epsilon_of(detail));
  } else {
    throw std::invalid_argument(
        "the declarations are contiguous, rows, aligned:BYTES, slack:BYTES, finite, nonempty, clobbers, zeroed, "
        "order-free, any-tie, varies, default-stream and accumulate:TYPE");
  }
}

}  // namespace

bool Scope::covers(std::string_view name) const {
  return std::ranges::any_of(names_, [&](const std::string& known) { return known.empty() || known == name; });
}

Assumptions parse_assumptions(std::span<const std::string> declarations, const Signature& signature) {
  Assumptions assumed;
  for (const std::string_view declaration : declarations) {
    const std::size_t colon = std::min(declaration.find(':'), declaration.size());
    try {
      declare(assumed, trim(declaration.substr(0, colon)),
              trim(declaration.substr(std::min(colon + 1, declaration.size()))), signature);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("cannot assume \"{}\": {}", declaration, error.what()));
    }
  }
  return assumed;
}

}  // namespace opvet::vetting
