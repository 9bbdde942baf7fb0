#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace netsmith {

/// Element types, numbered as in ONNX.
enum class DataType : std::int32_t {
    Undefined,
    Float32,
    UInt8,
    Int8,
    UInt16,
    Int16,
    Int32,
    Int64,
    String,
    Bool,
    Float16,
    Float64,
    UInt32,
    UInt64,
    Complex64,
    Complex128,
    BFloat16,
    Float8E4M3FN,
    Float8E4M3FNUZ,
    Float8E5M2,
    Float8E5M2FNUZ,
    UInt4,
    Int4,
    Float4E2M1,
    Float8E8M0,
    UInt2,
    Int2,
};

/// NumPy's name, such as "float32".
std::string_view toText(DataType type);
/// Takes NumPy's names, and "float", "double", "fp32" and "fp16", in any letter case.
std::optional<DataType> parseDataType(std::string_view name);
/// 0 for strings and for types that we do not know.
int bitsOf(DataType type);
bool isFloat(DataType type);
bool isInteger(DataType type);

template <class T>
constexpr DataType dataTypeOf() {
    if constexpr (std::is_same_v<T, float>)
        return DataType::Float32;
    else if constexpr (std::is_same_v<T, double>)
        return DataType::Float64;
    else if constexpr (std::is_same_v<T, bool>)
        return DataType::Bool;
    else if constexpr (std::is_same_v<T, std::uint8_t>)
        return DataType::UInt8;
    else if constexpr (std::is_same_v<T, std::int8_t>)
        return DataType::Int8;
    else if constexpr (std::is_same_v<T, std::uint16_t>)
        return DataType::UInt16;
    else if constexpr (std::is_same_v<T, std::int16_t>)
        return DataType::Int16;
    else if constexpr (std::is_same_v<T, std::uint32_t>)
        return DataType::UInt32;
    else if constexpr (std::is_same_v<T, std::int32_t>)
        return DataType::Int32;
    else if constexpr (std::is_same_v<T, std::uint64_t>)
        return DataType::UInt64;
    else if constexpr (std::is_same_v<T, std::int64_t>)
        return DataType::Int64;
    else
        static_assert(false, "ONNX has no such element type");
}

} // namespace netsmith
