#include "backends/cpu/simd/Integers.h"

#include "backends/cpu/simd/Targets.h"

#include <algorithm>
#include <cmath>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/simd/Integers.cpp"
#include <hwy/foreach_target.h> // NOLINT(misc-header-include-cycle)
#include "backends/cpu/simd/Vectors-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace netsmith::cpu::simd::HWY_NAMESPACE {
namespace {

/// Only the low 16 bits of the result count. NaN becomes the lower bound.
HWY_INLINE Ints rounded(Floats x, Bounds steps, std::int32_t zero) {
#if HWY_ARCH_X86
    const Floats raised = hn::Max(x, splat(steps.low));
#else
    const Floats raised = hn::IfThenElse(hn::Gt(x, splat(steps.low)), x, splat(steps.low));
#endif
    // Adding 1.5 × 2^23 rounds half to even, and leaves the whole number in the low bits.
    const Floats whole = hn::Add(hn::Min(raised, splat(steps.high)), splat(12582912.0F));
    return hn::Add(hn::BitCast(IntTag(), whole), hn::Set(IntTag(), zero));
}

/// Keeps the low bits, which is right for signed values too.
template <class Unsigned, class Access>
HWY_INLINE void storeNarrow(Ints values, std::byte* row, Index at, Access access) {
    const auto bits = hn::BitCast(hn::RebindToUnsigned<IntTag>(), values);
    access.store(hn::TruncateTo(hn::Rebind<Unsigned, FloatTag>(), bits), reinterpret_cast<Unsigned*>(row) + at);
}

/// Reads signed values as unsigned ones with the top bit flipped, which moves them and their zero alike.
template <class Unsigned>
class Reader {
public:
    explicit Reader(const Quantization& quantization)
        : m_flip(quantization.type == DataType::Int8 || quantization.type == DataType::Int16
                     ? 1 << (8 * sizeof(Unsigned) - 1)
                     : 0),
          m_zero(quantization.zero + m_flip), m_scale(quantization.scale) {}

    template <class Access>
    HWY_INLINE Floats load(const std::byte* row, Index at, Access access) const {
        const Ints stored = hn::PromoteTo(IntTag(), access.load(reinterpret_cast<const Unsigned*>(row) + at));
        const Ints steps = hn::Sub(hn::Xor(stored, hn::Set(IntTag(), m_flip)), hn::Set(IntTag(), m_zero));
        return hn::Mul(hn::ConvertTo(FloatTag(), steps), splat(m_scale));
    }

private:
    std::int32_t m_flip;
    std::int32_t m_zero;
    float m_scale;
};

template <class Unsigned>
void quantizeTo(Area area, Rows<const float> in, Rows<std::byte> out, Quantization quantization) {
    const Bounds steps = quantization.steps();
    for (Index row = 0; row < area.rows; ++row)
        forVectors(area.columns, [&](Index at, auto access) NETSMITH_INLINE {
            const Floats x = hn::Div(access.load(in[row] + at), splat(quantization.scale));
            storeNarrow<Unsigned>(rounded(x, steps, quantization.zero), out[row], at, access);
        });
}

void quantizeRows(Area area, Rows<const float> in, Rows<std::byte> out, const Quantization& quantization) {
    if (bitsOf(quantization.type) == 8)
        quantizeTo<std::uint8_t>(area, in, out, quantization);
    else
        quantizeTo<std::uint16_t>(area, in, out, quantization);
}

template <class Unsigned>
void dequantizeFrom(Area area, Rows<const std::byte> in, Rows<float> out, Reader<Unsigned> reader) {
    for (Index row = 0; row < area.rows; ++row)
        forVectors(area.columns, [&](Index at, auto access) NETSMITH_INLINE {
            access.store(reader.load(in[row], at, access), out[row] + at);
        });
}

void dequantizeRows(Area area, Rows<const std::byte> in, Rows<float> out, const Quantization& quantization) {
    if (quantization.type == DataType::UInt8 || quantization.type == DataType::Int8)
        dequantizeFrom(area, in, out, Reader<std::uint8_t>(quantization));
    else
        dequantizeFrom(area, in, out, Reader<std::uint16_t>(quantization));
}

template <class Access>
HWY_INLINE Floats rescaled(const std::int32_t* sums, Index at, const Rescale& factors, Access access) {
    const Floats sum = hn::ConvertTo(FloatTag(), hn::Add(access.load(sums + at), access.load(factors.offsets + at)));
    return hn::MulAdd(sum, access.load(factors.scales + at), access.load(factors.shifts + at));
}

void rescaleRows(Area area, Rows<const std::int32_t> sums, Rows<float> out, Rescale factors) {
    for (Index row = 0; row < area.rows; ++row)
        forVectors(area.columns, [&](Index at, auto access) NETSMITH_INLINE {
            access.store(rescaled(sums[row], at, factors, access), out[row] + at);
        });
}

void requantizeRows(Area area, Rows<const std::int32_t> sums, Rows<std::byte> out, Rescale factors, Bounds steps,
                    std::int32_t zero) {
    for (Index row = 0; row < area.rows; ++row)
        forVectors(area.columns, [&](Index at, auto access) NETSMITH_INLINE {
            storeNarrow<std::uint8_t>(rounded(rescaled(sums[row], at, factors, access), steps, zero), out[row], at,
                                      access);
        });
}

void accumulateTerms(Index count, const std::int32_t* terms, std::int32_t factor, std::int32_t* sums) {
    forVectors(count, [&](Index at, auto access) NETSMITH_INLINE {
        access.store(hn::MulAdd(access.load(terms + at), hn::Set(IntTag(), factor), access.load(sums + at)), sums + at);
    });
}

void combineQuantizedRows(Arithmetic operation, Area area, const QuantizedRows& left, const QuantizedRows& right,
                          const QuantizedRows& out, Bounds bounds) {
    const Reader<std::uint8_t> readLeft(left.quantization);
    const Reader<std::uint8_t> readRight(right.quantization);
    const Quantization result = out.quantization;
    const Bounds steps = result.steps(bounds);
    for (Index row = 0; row < area.rows; ++row) {
        const std::byte* first = left.rows[row];
        const std::byte* second = right.rows[row];
        std::byte* to = out.rows[row];
        forVectors(area.columns, [&](Index at, auto access) NETSMITH_INLINE {
            const Floats a = readLeft.load(first, at, access);
            const Floats b = readRight.load(second, at, access);
            const Floats real = operation == Arithmetic::Add ? hn::Add(a, b) : hn::Mul(a, b);
            storeNarrow<std::uint8_t>(rounded(hn::Div(real, splat(result.scale)), steps, result.zero), to, at, access);
        });
    }
}

} // namespace
} // namespace netsmith::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netsmith::cpu::simd {

HWY_EXPORT(quantizeRows);
HWY_EXPORT(dequantizeRows);
HWY_EXPORT(rescaleRows);
HWY_EXPORT(requantizeRows);
HWY_EXPORT(accumulateTerms);
HWY_EXPORT(combineQuantizedRows);

Bounds Quantization::steps(Bounds bounds) const {
    const int count = 1 << bitsOf(type);
    const int lowest = type == DataType::Int8 || type == DataType::Int16 ? -count / 2 : 0;
    const Bounds all{static_cast<float>(lowest - zero), static_cast<float>(lowest + count - 1 - zero)};
    if (bounds == Bounds()) return all;
    const auto step = [&](float real) { return std::clamp(std::nearbyint(real / scale), all.low, all.high); };
    return {std::min(step(bounds.low), step(bounds.high)), std::max(step(bounds.low), step(bounds.high))};
}

void quantize(Area area, Rows<const float> in, Rows<std::byte> out, const Quantization& quantization) {
    HWY_DYNAMIC_DISPATCH(quantizeRows)(area, in, out, quantization);
}

void dequantize(Area area, Rows<const std::byte> in, Rows<float> out, const Quantization& quantization) {
    HWY_DYNAMIC_DISPATCH(dequantizeRows)(area, in, out, quantization);
}

void rescale(Area area, Rows<const std::int32_t> sums, Rows<float> out, const Rescale& factors) {
    HWY_DYNAMIC_DISPATCH(rescaleRows)(area, sums, out, factors);
}

void requantize(Area area, Rows<const std::int32_t> sums, Rows<std::byte> out, const Rescale& factors, Bounds steps,
                std::int32_t zero) {
    HWY_DYNAMIC_DISPATCH(requantizeRows)(area, sums, out, factors, steps, zero);
}

void accumulate(Index count, const std::int32_t* terms, std::int32_t factor, std::int32_t* sums) {
    HWY_DYNAMIC_DISPATCH(accumulateTerms)(count, terms, factor, sums);
}

void combineQuantized(Arithmetic operation, Area area, const QuantizedRows& left, const QuantizedRows& right,
                      const QuantizedRows& out, Bounds bounds) {
    HWY_DYNAMIC_DISPATCH(combineQuantizedRows)(operation, area, left, right, out, bounds);
}

} // namespace netsmith::cpu::simd
#endif
