#include "backends/cpu/simd/Floats.h"

#include "backends/cpu/simd/Targets.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/simd/Floats.cpp"
#include <hwy/foreach_target.h> // NOLINT(misc-header-include-cycle)
#include "backends/cpu/simd/Vectors-inl.h"
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace netsmith::cpu::simd::HWY_NAMESPACE {
namespace {

using Curve = Activation::Curve;

template <std::size_t Count>
HWY_INLINE Floats polynomial(Floats x, const std::array<float, Count>& descending) {
    Floats sum = splat(descending[0]);
    HWY_UNROLL(8)
    for (std::size_t term = 1; term < Count; ++term)
        sum = hn::MulAdd(sum, x, splat(descending[term]));
    return sum;
}

/// Overflows to infinity, keeps NaN, and gives 0 in place of the denormal results that slow some CPUs down.
HWY_INLINE Floats exponential(Floats x) {
    constexpr float least = -86.5F;
    const Floats bounded = clamped(x, splat(least), splat(89));
    // Adding 1.5 × 2^23 rounds to a whole number n and leaves it in the low bits, here biased to make 2^(n - 1).
    const Floats rounder = splat(12582912.0F + 126);
    const Floats biased = hn::MulAdd(bounded, splat(std::numbers::log2e_v<float>), rounder);
    const Floats n = hn::Sub(biased, rounder);
    const Floats rest = hn::MulAdd(n, splat(2.12194440e-4F), hn::MulAdd(n, splat(-0.693359375F), bounded));
    const Floats twice = polynomial(rest, std::array{2.F / 720, 2.F / 120, 2.F / 24, 2.F / 6, 1.F, 2.F, 2.F});
    const Floats power = hn::BitCast(FloatTag(), hn::ShiftLeft<23>(hn::BitCast(IntTag(), biased)));
    return hn::IfThenZeroElse(hn::Lt(x, splat(least)), hn::Mul(twice, power));
}

/// 1 + e^-x, which is infinite for a very negative x. The polynomial is a minimax fit of 2^x on ±0.5.
HWY_INLINE Floats sigmoidDivisor(Floats x) {
    const Floats exponent = clamped(hn::Mul(x, splat(-std::numbers::log2e_v<float>)), splat(-126), splat(128));
    const Floats rounder = splat(12582912.0F + 127);
    const Floats biased = hn::Add(exponent, rounder);
    const Floats rest = hn::Sub(exponent, hn::Sub(biased, rounder));
    const Floats power = hn::BitCast(FloatTag(), hn::ShiftLeft<23>(hn::BitCast(IntTag(), biased)));
    return hn::MulAdd(
        polynomial(rest, std::array{0.00132647265F, 0.00967151329F, 0.0555073375F, 0.240222421F, 0.693146978F, 1.F}),
        power, splat(1));
}

/// A minimax rational fit on [0, 3.95], past which erf is 1 in float32. The error is below 3e-7.
HWY_INLINE Floats errorFunction(Floats x) {
    x = clamped(x, splat(-3.95F), splat(3.95F));
    const Floats square = hn::Mul(x, x);
    const Floats above = polynomial(
        square, std::array{2.02590695e-6F, 2.8468846e-4F, 3.80818406e-3F, 5.28755151e-2F, 0.191550806F, 1.12837911F});
    const Floats below =
        polynomial(square, std::array{3.78318291e-5F, 1.17073173e-3F, 1.5055134e-2F, 0.114559829F, 0.503090143F, 1.F});
    return hn::Div(hn::Mul(x, above), below);
}

template <Curve Kind>
HWY_INLINE Floats curve(Floats x, const Activation& activation) {
    if constexpr (Kind == Curve::Clip)
        return clamped(x, splat(activation.bounds.low), splat(activation.bounds.high));
    else if constexpr (Kind == Curve::Leaky)
        return hn::IfThenElse(hn::Lt(x, splat(0)), hn::Mul(x, splat(activation.slope)), x);
    else if constexpr (Kind == Curve::Sigmoid)
        return hn::Div(splat(1), sigmoidDivisor(x));
    else if constexpr (Kind == Curve::Erf)
        return errorFunction(x);
    else if constexpr (Kind == Curve::Tanh)
        return hn::IfThenElse(hn::IsNaN(x), x, hn::CallTanh(FloatTag(), clamped(x, splat(-10), splat(10))));
    else if constexpr (Kind == Curve::Exp)
        return exponential(x);
    else
        return hn::Sqrt(x);
}

HWY_INLINE Floats mapped(Floats x, Affine affine) {
    return hn::MulAdd(x, splat(affine.scale), splat(affine.shift));
}

/// `IsSilu` leaves out the steps that SiLU does not need.
template <Curve Kind, bool IsSilu>
HWY_INLINE Floats activated(Floats x, const Activation& activation) {
    if constexpr (Kind == Curve::None) {
        return x;
    } else if constexpr (IsSilu) {
        return hn::Div(x, sigmoidDivisor(x));
    } else {
        const Floats y = mapped(curve<Kind>(mapped(x, activation.inner), activation), activation.outer);
        return activation.gated ? hn::Mul(x, y) : y;
    }
}

template <int Count, class Body>
HWY_INLINE void repeat(const Body& body) {
    HWY_UNROLL(4)
    for (int index = 0; index < Count; ++index)
        body(index);
}

template <Curve Kind, bool IsSilu = false>
HWY_NOINLINE void finishWith(Area area, Rows<const float> in, Rows<float> out, const Finish& given) {
    const Finish steps = given;
    const bool bounded = Kind == Curve::None || steps.bounds != Bounds();
    const float* from = in.data;
    const float* residual = steps.residual.data;
    float* to = out.data;
    // Several vectors at a time share the tests for what is wanted.
    const auto step = [&]<int Count>(Index at, auto access) NETSMITH_INLINE {
        std::array<Floats, Count> x;
        repeat<Count>([&](int i) NETSMITH_INLINE { x[i] = access.load(from + at + i * lanes); });
        if (steps.bias != nullptr) [[likely]]
            repeat<Count>([&](int i)
                              NETSMITH_INLINE { x[i] = hn::Add(x[i], access.load(steps.bias + at + i * lanes)); });
        repeat<Count>([&](int i) NETSMITH_INLINE { x[i] = activated<Kind, IsSilu>(x[i], steps.activation); });
        if (residual != nullptr) [[unlikely]]
            repeat<Count>([&](int i) NETSMITH_INLINE { x[i] = hn::Add(x[i], access.load(residual + at + i * lanes)); });
        if (bounded)
            repeat<Count>([&](int i) NETSMITH_INLINE {
                x[i] = clamped(x[i], splat(steps.bounds.low), splat(steps.bounds.high));
            });
        repeat<Count>([&](int i) NETSMITH_INLINE { access.store(x[i], to + at + i * lanes); });
    };
    constexpr int most = Kind == Curve::None || Kind == Curve::Clip || IsSilu ? 4 : 1;
    for (Index row = 0; row < area.rows; ++row, from += in.stride, to += out.stride) {
        Index at = 0;
        for (; most > 1 && at + most * lanes <= area.columns; at += most * lanes)
            step.template operator()<most>(at, Whole());
        for (; at + lanes <= area.columns; at += lanes)
            step.template operator()<1>(at, Whole());
        if (at < area.columns) step.template operator()<1>(at, Partial{static_cast<std::size_t>(area.columns - at)});
        if (residual != nullptr) residual += steps.residual.stride;
    }
}

void finishRows(Area area, Rows<const float> in, Rows<float> out, const Finish& steps) {
    const Activation& activation = steps.activation;
    switch (activation.curve) {
    case Curve::None: return finishWith<Curve::None>(area, in, out, steps);
    case Curve::Clip: return finishWith<Curve::Clip>(area, in, out, steps);
    case Curve::Leaky: return finishWith<Curve::Leaky>(area, in, out, steps);
    case Curve::Sigmoid:
        if (activation.gated && activation.inner == Affine() && activation.outer == Affine())
            return finishWith<Curve::Sigmoid, true>(area, in, out, steps);
        return finishWith<Curve::Sigmoid>(area, in, out, steps);
    case Curve::Erf: return finishWith<Curve::Erf>(area, in, out, steps);
    case Curve::Tanh: return finishWith<Curve::Tanh>(area, in, out, steps);
    case Curve::Exp: return finishWith<Curve::Exp>(area, in, out, steps);
    case Curve::Sqrt: return finishWith<Curve::Sqrt>(area, in, out, steps);
    }
}

template <Arithmetic Operation>
HWY_INLINE Floats calculate(Floats left, Floats right) {
    if constexpr (Operation == Arithmetic::Add)
        return hn::Add(left, right);
    else if constexpr (Operation == Arithmetic::Subtract)
        return hn::Sub(left, right);
    else if constexpr (Operation == Arithmetic::Multiply)
        return hn::Mul(left, right);
    else if constexpr (Operation == Arithmetic::Divide)
        return hn::Div(left, right);
    else
        return hn::IfThenElse(hn::Lt(left, splat(0)), hn::Mul(left, right), left);
}

template <Arithmetic Operation>
void combineWith(Area area, Operand left, Operand right, Rows<float> out, Bounds bounds) {
    for (Index row = 0; row < area.rows; ++row) {
        const float* first = left.rows[row];
        const float* second = right.rows[row];
        forVectors(area.columns, [&](Index at, auto access) NETSMITH_INLINE {
            const Floats result = calculate<Operation>(left.repeats ? splat(*first) : access.load(first + at),
                                                       right.repeats ? splat(*second) : access.load(second + at));
            access.store(clamped(result, splat(bounds.low), splat(bounds.high)), out[row] + at);
        });
    }
}

void combineRows(Arithmetic operation, Area area, Operand left, Operand right, Rows<float> out, Bounds bounds) {
    switch (operation) {
    case Arithmetic::Add: return combineWith<Arithmetic::Add>(area, left, right, out, bounds);
    case Arithmetic::Subtract: return combineWith<Arithmetic::Subtract>(area, left, right, out, bounds);
    case Arithmetic::Multiply: return combineWith<Arithmetic::Multiply>(area, left, right, out, bounds);
    case Arithmetic::Divide: return combineWith<Arithmetic::Divide>(area, left, right, out, bounds);
    case Arithmetic::PRelu: return combineWith<Arithmetic::PRelu>(area, left, right, out, bounds);
    }
}

HWY_INLINE void transposeFour(Rows<const float> in, Rows<float> out) {
    const hn::FixedTag<float, 4> d;
    const auto low01 = hn::InterleaveLower(d, hn::LoadU(d, in[0]), hn::LoadU(d, in[1]));
    const auto low23 = hn::InterleaveLower(d, hn::LoadU(d, in[2]), hn::LoadU(d, in[3]));
    const auto high01 = hn::InterleaveUpper(d, hn::LoadU(d, in[0]), hn::LoadU(d, in[1]));
    const auto high23 = hn::InterleaveUpper(d, hn::LoadU(d, in[2]), hn::LoadU(d, in[3]));
    hn::StoreU(hn::ConcatLowerLower(d, low23, low01), d, out[0]);
    hn::StoreU(hn::ConcatUpperUpper(d, low23, low01), d, out[1]);
    hn::StoreU(hn::ConcatLowerLower(d, high23, high01), d, out[2]);
    hn::StoreU(hn::ConcatUpperUpper(d, high23, high01), d, out[3]);
}

void interleaveThree(Index count, Rows<const float> in, float* out) {
    for (Index next = 0; next < count; next += lanes) {
        const Index at = std::min(next, count - lanes);
        hn::StoreInterleaved3(Whole().load(in[0] + at), Whole().load(in[1] + at), Whole().load(in[2] + at), FloatTag(),
                              out + 3 * at);
    }
}

void separateThree(Index count, const float* in, Rows<float> out) {
    for (Index next = 0; next < count; next += lanes) {
        const Index at = std::min(next, count - lanes);
        Floats first;
        Floats second;
        Floats third;
        hn::LoadInterleaved3(FloatTag(), in + (3 * at), first, second, third);
        Whole().store(first, out[0] + at);
        Whole().store(second, out[1] + at);
        Whole().store(third, out[2] + at);
    }
}

void transposeRows(Area area, Rows<const float> in, Rows<float> out) {
    if (area.columns == 3 && in.stride == 3 && area.rows >= lanes) return separateThree(area.rows, in.data, out);
    if (area.rows == 3 && out.stride == 3 && area.columns >= lanes) return interleaveThree(area.columns, in, out.data);
    constexpr Index strip = 16;
    const Area whole{area.rows / 4 * 4, area.columns / 4 * 4};
    for (Index first = 0; first < whole.columns; first += strip)
        for (Index row = 0; row < whole.rows; row += 4)
            for (Index column = first; column < std::min(first + strip, whole.columns); column += 4)
                transposeFour({in[row] + column, in.stride}, {out[column] + row, out.stride});
    for (Index row = whole.columns == area.columns ? whole.rows : 0; row < area.rows; ++row)
        for (Index column = row < whole.rows ? whole.columns : 0; column < area.columns; ++column)
            hwy::CopyBytes<4>(in[row] + column, out[column] + row);
}

/// The sum of (x - centre), or of its squares. Partial sums keep long rows accurate.
template <bool Squares>
HWY_INLINE float sumAround(const float* values, Index count, float centre) {
    double total = 0;
    Index at = 0;
    while (at + lanes <= count) {
        Floats sums = splat(0);
        for (const Index end = std::min(count, at + 256 * lanes); at + lanes <= end; at += lanes) {
            const Floats x = hn::Sub(Whole().load(values + at), splat(centre));
            sums = hn::Add(sums, Squares ? hn::Mul(x, x) : x);
        }
        total += hn::ReduceSum(FloatTag(), sums);
    }
    for (; at < count; ++at)
        total += Squares ? (values[at] - centre) * (values[at] - centre) : values[at] - centre;
    return static_cast<float>(total);
}

HWY_INLINE float largestOf(const float* values, Index count) {
    if (count < lanes) return *std::max_element(values, values + count);
    Floats largest = Whole().load(values + count - lanes);
    for (Index at = 0; at + lanes <= count; at += lanes)
        largest = hn::Max(largest, Whole().load(values + at));
    return hn::ReduceMax(FloatTag(), largest);
}

/// With a scalar tail, since masked stores are slow on the short rows that detectors have.
HWY_INLINE void mapRow(const float* in, float* out, Index count, Affine affine) {
    Index at = 0;
    for (; at + lanes <= count; at += lanes)
        Whole().store(mapped(Whole().load(in + at), affine), out + at);
    for (; at < count; ++at)
        out[at] = in[at] * affine.scale + affine.shift;
}

void softmaxRows(Area area, const float* in, float* out) {
    const Index width = area.columns;
    for (Index at = 0; at < area.rows * width; at += width)
        mapRow(in + at, out + at, width, {1, -largestOf(in + at, width)});
    forVectors(area.rows * width, [&](Index at, auto access)
                                      NETSMITH_INLINE { access.store(exponential(access.load(out + at)), out + at); });
    for (Index at = 0; at < area.rows * width; at += width)
        mapRow(out + at, out + at, width, {1 / sumAround<false>(out + at, width, 0), 0});
}

void normalizeRows(Area area, const float* in, float* out, const float* scale, const float* shift, float epsilon) {
    const auto count = static_cast<float>(area.columns);
    for (Index row = 0; row < area.rows; ++row, in += area.columns, out += area.columns) {
        const float mean = sumAround<false>(in, area.columns, 0) / count;
        const float factor = 1 / std::sqrt(sumAround<true>(in, area.columns, mean) / count + epsilon);
        forVectors(area.columns, [&](Index at, auto access) NETSMITH_INLINE {
            const Floats normal = hn::Mul(hn::Sub(access.load(in + at), splat(mean)), splat(factor));
            access.store(hn::MulAdd(normal, access.load(scale + at), shift ? access.load(shift + at) : splat(0)),
                         out + at);
        });
    }
}

void meansOfColumns(Area area, Rows<const float> in, float* out) {
    constexpr Index band = 32;
    std::fill_n(out, area.columns, 0.F);
    for (Index first = 0; first < area.rows; first += band) {
        const Index last = std::min(first + band, area.rows);
        forVectors(area.columns, [&](Index at, auto access) NETSMITH_INLINE {
            Floats sum = splat(0);
            for (Index row = first; row < last; ++row)
                sum = hn::Add(sum, access.load(in[row] + at));
            access.store(hn::Add(sum, access.load(out + at)), out + at);
        });
    }
    mapRow(out, out, area.columns, {1 / static_cast<float>(area.rows), 0});
}

void meansOfRows(Area area, const float* in, float* out) {
    for (Index row = 0; row < area.rows; ++row)
        out[row] = sumAround<false>(in + row * area.columns, area.columns, 0) / static_cast<float>(area.columns);
}

} // namespace
} // namespace netsmith::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netsmith::cpu::simd {

HWY_EXPORT(finishRows);
HWY_EXPORT(combineRows);
HWY_EXPORT(transposeRows);
HWY_EXPORT(softmaxRows);
HWY_EXPORT(normalizeRows);
HWY_EXPORT(meansOfColumns);
HWY_EXPORT(meansOfRows);

void finish(Area area, Rows<const float> in, Rows<float> out, const Finish& steps) {
    // Short rows without gaps are taken several at a time, so that they fill whole vectors.
    constexpr Index together = 16;
    constexpr Index shortRow = 32;
    const Index width = area.columns;
    const bool joins = width < shortRow && area.rows >= 4 * together && in.stride == width && out.stride == width &&
                       (steps.residual.data == nullptr || steps.residual.stride == width);
    if (!joins) return HWY_DYNAMIC_DISPATCH(finishRows)(area, in, out, steps);
    std::array<float, together * shortRow> bias;
    for (Index row = 0; steps.bias != nullptr && row < together; ++row)
        std::copy_n(steps.bias, width, &bias[row * width]);
    const Index stride = together * width;
    const Index joined = area.rows / together * together;
    Finish wide{
        steps.bias != nullptr ? bias.data() : nullptr, steps.activation, {steps.residual.data, stride}, steps.bounds};
    HWY_DYNAMIC_DISPATCH(finishRows)({joined / together, stride}, {in.data, stride}, {out.data, stride}, wide);
    wide.residual = steps.residual.from(joined);
    HWY_DYNAMIC_DISPATCH(finishRows)({1, (area.rows - joined) * width}, in.from(joined), out.from(joined), wide);
}

void combine(Arithmetic operation, Area area, Operand left, Operand right, Rows<float> out, Bounds bounds) {
    HWY_DYNAMIC_DISPATCH(combineRows)(operation, area, left, right, out, bounds);
}

void transpose(Area area, Rows<const float> in, Rows<float> out) {
    HWY_DYNAMIC_DISPATCH(transposeRows)(area, in, out);
}

void softmax(Area area, const float* in, float* out) {
    HWY_DYNAMIC_DISPATCH(softmaxRows)(area, in, out);
}

void normalize(Area area, const float* in, float* out, const float* scale, const float* shift, float epsilon) {
    HWY_DYNAMIC_DISPATCH(normalizeRows)(area, in, out, scale, shift, epsilon);
}

void columnMeans(Area area, Rows<const float> in, float* out) {
    HWY_DYNAMIC_DISPATCH(meansOfColumns)(area, in, out);
}

void rowMeans(Area area, const float* in, float* out) {
    HWY_DYNAMIC_DISPATCH(meansOfRows)(area, in, out);
}

} // namespace netsmith::cpu::simd
#endif
