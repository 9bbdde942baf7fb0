#pragma once

#include "backends/cpu/simd/Floats.h"
#include "core/graph/DataType.h"

// Vector code for quantized matrices. Their elements are 8-bit or 16-bit integers, and their strides count bytes.

namespace netsmith::cpu::simd {

/// A real number is (stored - zero) × scale.
struct Quantization {
    DataType type = DataType::UInt8;
    float scale = 1;
    std::int32_t zero = 0;

    /// The least and the most steps from zero that a real number within `bounds` is stored as.
    Bounds steps(Bounds bounds = {}) const;
    bool operator==(const Quantization&) const = default;
};

/// Rounds half to even, and saturates.
void quantize(Area area, Rows<const float> in, Rows<std::byte> out, const Quantization& quantization);
void dequantize(Area area, Rows<const std::byte> in, Rows<float> out, const Quantization& quantization);

/// (sum + offset) × scale + shift, each with a value for every column.
struct Rescale {
    const std::int32_t* offsets = nullptr;
    const float* scales = nullptr;
    const float* shifts = nullptr;
};

void rescale(Area area, Rows<const std::int32_t> sums, Rows<float> out, const Rescale& factors);
/// Rescales, bounds the result to `steps`, rounds it, and adds `zero`. Serves signed and unsigned bytes alike.
void requantize(Area area, Rows<const std::int32_t> sums, Rows<std::byte> out, const Rescale& factors, Bounds steps,
                std::int32_t zero);

/// Adds `factor` × `terms` to `sums`, wrapping around.
void accumulate(Index count, const std::int32_t* terms, std::int32_t factor, std::int32_t* sums);

struct QuantizedRows {
    Rows<std::byte> rows;
    Quantization quantization;
};

/// Gives exactly what dequantizing both, adding or multiplying, bounding and quantizing gives. For bytes only.
void combineQuantized(Arithmetic operation, Area area, const QuantizedRows& left, const QuantizedRows& right,
                      const QuantizedRows& out, Bounds bounds);

} // namespace netsmith::cpu::simd
