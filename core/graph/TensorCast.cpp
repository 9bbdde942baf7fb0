#include "core/Error.h"
#include "core/graph/Tensor.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace netsmith {
namespace {

constexpr float notANumber = std::numeric_limits<float>::quiet_NaN();

float decodeMinifloat(unsigned code, int exponentBits, int mantissaBits, int bias) {
    const unsigned mantissa = code & ((1U << mantissaBits) - 1);
    const int exponent = static_cast<int>((code >> mantissaBits) & ((1U << exponentBits) - 1));
    const unsigned significand = exponent == 0 ? mantissa : mantissa | (1U << mantissaBits);
    const float magnitude = std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - bias - mantissaBits);
    return (code >> (exponentBits + mantissaBits)) != 0 ? -magnitude : magnitude;
}

/// The value of one element of a type that C++ lacks.
float decode(DataType type, unsigned code) {
    switch (type) {
    case DataType::BFloat16: return std::bit_cast<float>(code << 16U);
    case DataType::Float8E4M3FN: return (code & 0x7FU) == 0x7F ? notANumber : decodeMinifloat(code, 4, 3, 7);
    case DataType::Float8E4M3FNUZ: return code == 0x80 ? notANumber : decodeMinifloat(code, 4, 3, 8);
    case DataType::Float8E5M2: return std::bit_cast<_Float16>(static_cast<std::uint16_t>(code << 8U));
    case DataType::Float8E5M2FNUZ: return code == 0x80 ? notANumber : decodeMinifloat(code, 5, 2, 16);
    case DataType::Float8E8M0: return code == 0xFF ? notANumber : std::ldexp(1.0F, static_cast<int>(code) - 127);
    case DataType::Float4E2M1: return decodeMinifloat(code, 2, 1, 1);
    case DataType::Int4: return static_cast<float>(code ^ 8U) - 8;
    case DataType::Int2: return static_cast<float>(code ^ 2U) - 2;
    default: return static_cast<float>(code);
    }
}

Tensor decodeAll(const Tensor& tensor) {
    const int bits = bitsOf(tensor.type());
    const std::span<const std::byte> bytes = tensor.bytes();
    Tensor result = Tensor::uninitialized(DataType::Float32, tensor.shape());
    std::size_t bit = 0;
    for (float& value : result.mutableValues<float>()) {
        auto code = std::to_integer<unsigned>(bytes[bit / 8]);
        if (bits == 16) code |= std::to_integer<unsigned>(bytes[(bit / 8) + 1]) << 8U;
        value = decode(tensor.type(), (code >> (bit % 8)) & ((1U << bits) - 1));
        bit += bits;
    }
    return result;
}

Tensor encodeBFloat16(const Tensor& floats) {
    Tensor result = Tensor::uninitialized(DataType::BFloat16, floats.shape());
    auto* code = reinterpret_cast<std::uint16_t*>(result.mutableBytes().data());
    for (const float value : floats.values<float>()) {
        const auto bits = std::bit_cast<std::uint32_t>(value);
        *code++ = std::isnan(value) ? 0x7FC0 : (bits + 0x7FFF + ((bits >> 16U) & 1U)) >> 16U;
    }
    return result;
}

/// Calls `use` with a value of the C++ type for `type`. Returns whether there is one.
template <class Use>
bool withNativeType(DataType type, Use use) {
    switch (type) {
    case DataType::Float32: use(float{}); return true;
    case DataType::Float64: use(double{}); return true;
    case DataType::Float16: use(_Float16{}); return true;
    case DataType::Bool: use(bool{}); return true;
    case DataType::UInt8: use(std::uint8_t{}); return true;
    case DataType::Int8: use(std::int8_t{}); return true;
    case DataType::UInt16: use(std::uint16_t{}); return true;
    case DataType::Int16: use(std::int16_t{}); return true;
    case DataType::UInt32: use(std::uint32_t{}); return true;
    case DataType::Int32: use(std::int32_t{}); return true;
    case DataType::UInt64: use(std::uint64_t{}); return true;
    case DataType::Int64: use(std::int64_t{}); return true;
    default: return false;
    }
}

template <class To, class From>
To convert(From value) {
    if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> && !std::is_integral_v<From>) {
        using Limits = std::numeric_limits<To>;
        const auto real = static_cast<double>(value);
        if (real >= static_cast<double>(Limits::max())) return Limits::max();
        if (real <= static_cast<double>(Limits::min())) return Limits::min();
        return std::isnan(real) ? To{} : static_cast<To>(real);
    } else {
        return static_cast<To>(value);
    }
}

} // namespace

Tensor Tensor::cast(DataType type) const {
    if (type == m_type) return *this;
    const auto isNative = [](DataType candidate) { return withNativeType(candidate, [](auto) {}); };
    if (type == DataType::BFloat16) return encodeBFloat16(cast(DataType::Float32));
    if (!isNative(type) || !(isNative(m_type) || isFloat(m_type) || isInteger(m_type)))
        throw Error(msg("A tensor of %1 cannot be converted to %2.", toText(m_type), toText(type)));
    if (!isNative(m_type)) return decodeAll(*this).cast(type);

    Tensor result = uninitialized(type, m_shape);
    withNativeType(m_type, [&]<class From>(From) {
        withNativeType(type, [&]<class To>(To) {
            const auto* const source = static_cast<const From*>(m_data);
            auto* const target = static_cast<To*>(result.m_data);
            const std::int64_t count = m_size;
#pragma omp simd
            for (std::int64_t i = 0; i < count; ++i)
                target[i] = convert<To>(source[i]);
        });
    });
    return result;
}

} // namespace netsmith
