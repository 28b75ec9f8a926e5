#include "opvet/dtype.hpp"

#include <fmt/format.h>

#include <array>
#include <stdexcept>
#include <string>

#include "support/text.hpp"

namespace opvet {
namespace {

struct Spelling {
  std::string_view name;
  std::string_view short_forms;
};

/// In the order of DType.
constexpr std::array<Spelling, 21> spellings = {{
    {"bool", "boolean"},
    {"int8", "i8"},
    {"int16", "i16"},
    {"int32", "i32"},
    {"int64", "i64"},
    {"uint8", "u8"},
    {"uint16", "u16"},
    {"uint32", "u32"},
    {"uint64", "u64"},
    {"float4_e2m1fn", "e2m1"},
    {"float8_e4m3fn", "e4m3fn e4m3"},
    {"float8_e4m3fnuz", "e4m3fnuz"},
    {"float8_e5m2", "e5m2"},
    {"float8_e5m2fnuz", "e5m2fnuz"},
    {"float8_e8m0fnu", "e8m0"},
    {"float16", "f16 fp16 half"},
    {"bfloat16", "bf16"},
    {"float32", "f32 fp32"},
    {"float64", "f64 fp64 double"},
    {"complex64", "c64"},
    {"complex128", "c128"},
}};

}  // namespace

std::string_view name(DType dtype) { return spellings.at(static_cast<std::size_t>(dtype)).name; }

DType parse_dtype(std::string_view text) {
  const std::string wanted = lower(trim(text));
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    if (wanted == spellings[i].name) return static_cast<DType>(i);
  }
  std::string known;
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    for (const std::string_view form : split(spellings[i].short_forms, ' ')) {
      if (wanted == form) return static_cast<DType>(i);
    }
    known += fmt::format("{}{}", i == 0 ? "" : ", ", spellings[i].name);
  }
  throw std::invalid_argument(fmt::format("unknown dtype '{}'; the dtypes are {}", text, known));
}

std::size_t size_of(DType dtype) {
  return visit(dtype, []<class T>(std::type_identity<T>) { return sizeof(T); });
}

}  // namespace opvet
