#include "core/graph/DataType.h"

#include "core/Text.h"

#include <array>

namespace netsmith {
namespace {

struct Description {
    std::string_view name;
    int bits;
};

constexpr auto descriptions = std::to_array<Description>({
    {"undefined", 0},      {"float32", 32},  {"uint8", 8},        {"int8", 8},           {"uint16", 16},
    {"int16", 16},         {"int32", 32},    {"int64", 64},       {"string", 0},         {"bool", 8},
    {"float16", 16},       {"float64", 64},  {"uint32", 32},      {"uint64", 64},        {"complex64", 64},
    {"complex128", 128},   {"bfloat16", 16}, {"float8e4m3fn", 8}, {"float8e4m3fnuz", 8}, {"float8e5m2", 8},
    {"float8e5m2fnuz", 8}, {"uint4", 4},     {"int4", 4},         {"float4e2m1", 4},     {"float8e8m0", 8},
    {"uint2", 2},          {"int2", 2},
});

const Description& describe(DataType type) {
    const auto index = static_cast<std::size_t>(type);
    return descriptions[index < descriptions.size() ? index : 0];
}

} // namespace

std::string_view toText(DataType type) {
    return describe(type).name;
}

std::optional<DataType> parseDataType(std::string_view name) {
    const std::string lower = toLower(name);
    if (lower == "float" || lower == "fp32") return DataType::Float32;
    if (lower == "fp16") return DataType::Float16;
    if (lower == "double") return DataType::Float64;
    for (std::size_t i = 1; i < descriptions.size(); ++i)
        if (descriptions[i].name == lower) return static_cast<DataType>(i);
    return std::nullopt;
}

int bitsOf(DataType type) {
    return describe(type).bits;
}

bool isFloat(DataType type) {
    return describe(type).name.contains("float");
}

bool isInteger(DataType type) {
    return describe(type).name.contains("int");
}

} // namespace netsmith
