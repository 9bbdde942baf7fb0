#include "backends/cpu/simd/Winograd.h"

#include "backends/cpu/simd/Targets.h"

#include <algorithm>
#include <array>
#include <numbers>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/simd/Winograd.cpp"
#include <hwy/foreach_target.h> // NOLINT(misc-header-include-cycle)
#include "backends/cpu/simd/Vectors-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace netsmith::cpu::simd::HWY_NAMESPACE {
namespace {

template <std::size_t Count>
using Line = std::array<Floats, Count>;

/// With the points 0, ±1 and infinity.
struct TileOfTwo {
    static constexpr int tile = 2;

    static HWY_INLINE Line<4> weights(const Line<3>& g) {
        const Floats ends = hn::Add(g[0], g[2]);
        return {g[0], hn::Mul(hn::Add(ends, g[1]), splat(0.5F)), hn::Mul(hn::Sub(ends, g[1]), splat(0.5F)), g[2]};
    }
    static HWY_INLINE Line<4> input(const Line<4>& d) {
        return {hn::Sub(d[0], d[2]), hn::Add(d[1], d[2]), hn::Sub(d[2], d[1]), hn::Sub(d[3], d[1])};
    }
    static HWY_INLINE Line<2> output(const Line<4>& m) {
        return {hn::Add(m[0], hn::Add(m[1], m[2])), hn::Add(hn::Sub(m[1], m[2]), m[3])};
    }
};

/// With the points 0, ±a, ±b and infinity, where b = √2 and a = 1 / b. They round less than ±1 and ±2 do.
struct TileOfFour {
    static constexpr int tile = 4;
    static constexpr float b = std::numbers::sqrt2_v<float>;
    static constexpr float a = b / 2;

    static HWY_INLINE Line<6> weights(const Line<3>& g) {
        const Floats evenA = hn::MulAdd(g[2], splat(-1.F / 3), hn::Mul(g[0], splat(-2.F / 3)));
        const Floats evenB = hn::MulAdd(g[2], splat(1.F / 3), hn::Mul(g[0], splat(1.F / 6)));
        const Floats oddA = hn::Mul(g[1], splat(-a * 2 / 3));
        const Floats oddB = hn::Mul(g[1], splat(b / 6));
        return {g[0], hn::Add(evenA, oddA), hn::Sub(evenA, oddA), hn::Add(evenB, oddB), hn::Sub(evenB, oddB), g[2]};
    }
    static HWY_INLINE Line<6> input(const Line<6>& d) {
        const Floats evenA = hn::NegMulAdd(d[2], splat(2), d[4]);
        const Floats oddA = hn::NegMulAdd(d[1], splat(2), d[3]);
        const Floats evenB = hn::NegMulAdd(d[2], splat(0.5F), d[4]);
        const Floats oddB = hn::NegMulAdd(d[1], splat(0.5F), d[3]);
        return {hn::NegMulAdd(d[2], splat(2.5F), hn::Add(d[0], d[4])),
                hn::MulAdd(oddA, splat(a), evenA),
                hn::NegMulAdd(oddA, splat(a), evenA),
                hn::MulAdd(oddB, splat(b), evenB),
                hn::NegMulAdd(oddB, splat(b), evenB),
                hn::NegMulAdd(d[3], splat(2.5F), hn::Add(d[1], d[5]))};
    }
    static HWY_INLINE Line<4> output(const Line<6>& m) {
        const Floats evenA = hn::Add(m[1], m[2]);
        const Floats evenB = hn::Add(m[3], m[4]);
        const Floats oddA = hn::Mul(hn::Sub(m[1], m[2]), splat(a));
        const Floats oddB = hn::Mul(hn::Sub(m[3], m[4]), splat(b));
        return {hn::Add(m[0], hn::Add(evenA, evenB)), hn::Add(oddA, oddB),
                hn::MulAdd(evenA, splat(0.5F), hn::Add(evenB, evenB)),
                hn::MulAdd(oddA, splat(0.5F), hn::MulAdd(oddB, splat(2), m[5]))};
    }
};

/// Applies a one-dimensional transform down the columns of a square, and then along its rows.
template <std::size_t In, std::size_t Out, Line<Out> (*Transform)(const Line<In>&), class Load, class Store>
HWY_INLINE void transformSquare(const Load& load, const Store& store) {
    std::array<Line<In>, Out> halfway;
    HWY_UNROLL(6)
    for (std::size_t x = 0; x < In; ++x) {
        Line<In> column;
        HWY_UNROLL(6)
        for (std::size_t y = 0; y < In; ++y)
            column[y] = load(y * In + x);
        const Line<Out> result = Transform(column);
        HWY_UNROLL(6)
        for (std::size_t y = 0; y < Out; ++y)
            halfway[y][x] = result[y];
    }
    HWY_UNROLL(6)
    for (std::size_t y = 0; y < Out; ++y) {
        const Line<Out> result = Transform(halfway[y]);
        HWY_UNROLL(6)
        for (std::size_t x = 0; x < Out; ++x)
            store(y * Out + x, result[x]);
    }
}

template <class Kind>
void weightsWith(Index count, Rows<const float> taps, Rows<float> out) {
    for (Index at = 0; at < count; at += lanes)
        transformSquare<3, Kind::tile + 2, Kind::weights>(
            [&](Index tap) NETSMITH_INLINE { return Whole().load(taps[tap] + at); },
            [&](Index position, Floats value) NETSMITH_INLINE { Whole().store(value, out[position] + at); });
}

template <class Kind>
void inputWith(Index channels, const float* const* pixels, Rows<float> out) {
    for (Index channel = 0; channel < channels; channel += lanes) {
        const Index at = std::min(channel, channels - lanes);
        transformSquare<Kind::tile + 2, Kind::tile + 2, Kind::input>(
            [&](Index pixel) NETSMITH_INLINE { return Whole().load(pixels[pixel] + at); },
            [&](Index position, Floats value) NETSMITH_INLINE { Whole().store(value, out[position] + at); });
    }
}

template <class Kind>
bool outputWith(Index channels, Rows<const float> in, Rows<float> out) {
    bool finite = true;
    for (Index at = 0; at < channels; at += lanes) {
        // Between them, the corners of a tile depend on every position.
        constexpr Index last = Kind::tile - 1;
        Floats corners = splat(0);
        transformSquare<Kind::tile + 2, Kind::tile, Kind::output>(
            [&](Index position) NETSMITH_INLINE { return Whole().load(in[position] + at); },
            [&](Index pixel, Floats value) NETSMITH_INLINE {
                Whole().store(value, out[pixel] + at);
                if (pixel / Kind::tile % last == 0 && pixel % Kind::tile % last == 0) corners = hn::Add(corners, value);
            });
        const auto real = hn::FirstN(FloatTag(), static_cast<std::size_t>(std::min(lanes, channels - at)));
        finite &= hn::AllFalse(FloatTag(), hn::AndNot(hn::IsFinite(corners), real));
    }
    return finite;
}

void winogradWeights(int tile, Index count, Rows<const float> taps, Rows<float> out) {
    tile == 2 ? weightsWith<TileOfTwo>(count, taps, out) : weightsWith<TileOfFour>(count, taps, out);
}

void winogradInput(int tile, Index channels, const float* const* pixels, Rows<float> out) {
    tile == 2 ? inputWith<TileOfTwo>(channels, pixels, out) : inputWith<TileOfFour>(channels, pixels, out);
}

bool winogradOutput(int tile, Index channels, Rows<const float> in, Rows<float> out) {
    return tile == 2 ? outputWith<TileOfTwo>(channels, in, out) : outputWith<TileOfFour>(channels, in, out);
}

} // namespace
} // namespace netsmith::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netsmith::cpu::simd {

HWY_EXPORT(winogradWeights);
HWY_EXPORT(winogradInput);
HWY_EXPORT(winogradOutput);

void transformWeights(int tile, Index count, Rows<const float> taps, Rows<float> out) {
    HWY_DYNAMIC_DISPATCH(winogradWeights)(tile, count, taps, out);
}

void transformInput(int tile, Index channels, const float* const* pixels, Rows<float> out) {
    HWY_DYNAMIC_DISPATCH(winogradInput)(tile, channels, pixels, out);
}

bool transformOutput(int tile, Index channels, Rows<const float> in, Rows<float> out) {
    return HWY_DYNAMIC_DISPATCH(winogradOutput)(tile, channels, in, out);
}

} // namespace netsmith::cpu::simd
#endif
