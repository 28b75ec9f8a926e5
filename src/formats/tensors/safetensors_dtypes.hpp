#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "opvet/dtype.hpp"

namespace opvet {

/// The names that safetensors gives to dtypes.
inline constexpr std::array<std::pair<std::string_view, DType>, 20> safetensors_dtypes = {{
    {"BOOL", DType::boolean},
    {"I8", DType::int8},
    {"I16", DType::int16},
    {"I32", DType::int32},
    {"I64", DType::int64},
    {"U8", DType::uint8},
    {"U16", DType::uint16},
    {"U32", DType::uint32},
    {"U64", DType::uint64},
    {"F4", DType::float4_e2m1fn},
    {"F8_E4M3", DType::float8_e4m3fn},
    {"F8_E4M3FNUZ", DType::float8_e4m3fnuz},
    {"F8_E5M2", DType::float8_e5m2},
    {"F8_E5M2FNUZ", DType::float8_e5m2fnuz},
    {"F8_E8M0", DType::float8_e8m0fnu},
    {"F16", DType::float16},
    {"BF16", DType::bfloat16},
    {"F32", DType::float32},
    {"F64", DType::float64},
    {"C64", DType::complex64},
}};

}  // namespace opvet
