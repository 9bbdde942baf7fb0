#include "backends/cpu/simd/Windows.h"

#include "backends/cpu/simd/Targets.h"

#include <algorithm>
#include <array>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/simd/Windows.cpp"
#include <hwy/foreach_target.h> // NOLINT(misc-header-include-cycle)
#include "backends/cpu/simd/Vectors-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace netsmith::cpu::simd::HWY_NAMESPACE {
namespace {

using RunSums = std::array<Floats, depthwiseRun>;

/// Adds one row of the kernel. With the geometry known, each input vector is loaded once for all the taps that use it.
template <int Width, int Stride>
HWY_INLINE void addKernelRow(const DepthwiseTile& tile, const float* input, const float* weights, RunSums& sums) {
    if constexpr (Width == 0) {
        for (Index tap = 0; tap < tile.kernel.columns; ++tap) {
            const Floats weight = Whole().load(weights + tap * panelWidth);
            HWY_UNROLL(8)
            for (Index pixel = 0; pixel < depthwiseRun; ++pixel) {
                const Floats x =
                    Whole().load(input + (pixel * tile.stride.columns + tap * tile.dilation.columns) * panelWidth);
                sums[pixel] = hn::MulAdd(x, weight, sums[pixel]);
            }
        }
    } else {
        HWY_UNROLL(20)
        for (int column = 0; column < (depthwiseRun - 1) * Stride + Width; ++column) {
            const Floats x = Whole().load(input + column * panelWidth);
            HWY_UNROLL(8)
            for (int pixel = 0; pixel < depthwiseRun; ++pixel) {
                const int tap = column - pixel * Stride;
                if (tap >= 0 && tap < Width)
                    sums[pixel] = hn::MulAdd(x, Whole().load(weights + tap * panelWidth), sums[pixel]);
            }
        }
    }
}

template <int Width, int Stride, class Access>
HWY_INLINE void convolveRun(const DepthwiseTile& tile, const float* input, Index channel, Access access, float* out,
                            Index pixels) {
    const Floats bias = tile.bias != nullptr ? access.load(tile.bias + channel) : splat(0);
    RunSums sums;
    HWY_UNROLL(8)
    for (Index pixel = 0; pixel < depthwiseRun; ++pixel)
        sums[pixel] = splat(0);
    const float* weights = tile.weights + channel;
    for (Index y = 0; y < tile.kernel.rows; ++y) {
        addKernelRow<Width, Stride>(tile, input + channel, weights, sums);
        input += tile.dilation.rows * tile.input.stride;
        weights += tile.kernel.columns * panelWidth;
    }
    const auto store = [&](const auto& finished) NETSMITH_INLINE {
        HWY_UNROLL(8)
        for (Index pixel = 0; pixel < depthwiseRun; ++pixel)
            if (pixel < pixels) [[likely]]
                access.store(finished(sums[pixel]), out + pixel * tile.output.stride + channel);
    };
    if (tile.bias != nullptr)
        store([&](Floats sum) NETSMITH_INLINE {
            return clamped(hn::Add(sum, bias), splat(tile.bounds.low), splat(tile.bounds.high));
        });
    else
        store([](Floats sum) NETSMITH_INLINE { return hn::BitCast(FloatTag(), hn::ConvertInRangeTo(IntTag(), sum)); });
}

/// A `Width` of 0 takes any geometry.
template <int Width, int Stride>
HWY_NOINLINE void convolveWith(const DepthwiseTile& given) {
    const DepthwiseTile tile = given;
    for (Index y = 0; y < tile.size.rows; ++y) {
        for (Index x = 0; x < tile.size.columns; x += depthwiseRun) {
            const float* input = tile.input[y * tile.stride.rows] + x * tile.stride.columns * panelWidth;
            float* out = tile.output[y * tile.outputWidth + x];
            forVectors(tile.channels, [&](Index channel, auto access) NETSMITH_INLINE {
                convolveRun<std::is_same_v<decltype(access), Whole> ? Width : 0, Stride>(tile, input, channel, access,
                                                                                         out, tile.size.columns - x);
            });
        }
    }
}

void convolveTile(const DepthwiseTile& tile) {
    const auto is = [&](Index width, Index stride) {
        return tile.kernel.columns == width && tile.stride.columns == stride && tile.dilation.columns == 1;
    };
    if (is(3, 1)) return convolveWith<3, 1>(tile);
    if (is(3, 2)) return convolveWith<3, 2>(tile);
    if (is(5, 1)) return convolveWith<5, 1>(tile);
    if (is(7, 1)) return convolveWith<7, 1>(tile);
    convolveWith<0, 0>(tile);
}

template <class T, bool Averages, class Tag>
HWY_INLINE void poolVector(Tag tag, const PoolRun& run, const T* input, T* output, float divisor) {
    auto result = Averages ? hn::Zero(tag) : hn::LoadU(tag, input);
    [[maybe_unused]] auto unordered = hn::Zero(tag);
    for (Index y = 0; y < run.taps.rows; ++y) {
        for (Index x = 0; x < run.taps.columns; ++x) {
            const auto value = hn::LoadU(tag, input + y * run.rowStep + x * run.columnStep);
            result = Averages ? hn::Add(result, value) : hn::Max(result, value);
            if constexpr (!Averages && std::is_same_v<T, float>)
                unordered = hn::Or(unordered, hn::VecFromMask(tag, hn::IsNaN(value)));
        }
    }
    if constexpr (Averages)
        hn::StoreU(hn::Div(result, hn::Set(tag, divisor)), tag, output);
    else
        hn::StoreU(hn::Or(result, unordered), tag, output);
}

/// The last vector of a pixel overlaps the one before it.
template <class T, bool Averages, class Tag>
void poolBy(Tag tag, PoolRun run, float divisor) {
    constexpr Index width = hn::MaxLanes(Tag());
    for (Index pixel = 0; pixel < run.pixels; ++pixel) {
        const T* input = reinterpret_cast<const T*>(run.input) + pixel * run.pixelStep;
        T* output = reinterpret_cast<T*>(run.output) + pixel * run.outputStep;
        for (Index channel = 0; channel < run.channels; channel += width) {
            const Index at = std::min(channel, run.channels - width);
            poolVector<T, Averages>(tag, run, input + at, output + at, divisor);
        }
    }
}

template <class T, bool Averages>
void pool(const PoolRun& run, float divisor = 1) {
    using Wide = hn::CappedTag<T, 16>;
    if (run.channels >= static_cast<Index>(hn::MaxLanes(Wide())))
        poolBy<T, Averages>(Wide(), run, divisor);
    else
        poolBy<T, Averages>(hn::CappedTag<T, 1>(), run, divisor);
}

void poolLargest(const PoolRun& run, DataType type) {
    if (type == DataType::UInt8) return pool<std::uint8_t, false>(run);
    if (type == DataType::Int8) return pool<std::int8_t, false>(run);
    pool<float, false>(run);
}

void poolAverage(const PoolRun& run, float divisor) {
    pool<float, true>(run, divisor);
}

} // namespace
} // namespace netsmith::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netsmith::cpu::simd {

HWY_EXPORT(convolveTile);
HWY_EXPORT(poolLargest);
HWY_EXPORT(poolAverage);

void depthwise(const DepthwiseTile& tile) {
    HWY_DYNAMIC_DISPATCH(convolveTile)(tile);
}

void maxPool(const PoolRun& run, DataType type) {
    HWY_DYNAMIC_DISPATCH(poolLargest)(run, type);
}

void averagePool(const PoolRun& run, float divisor) {
    HWY_DYNAMIC_DISPATCH(poolAverage)(run, divisor);
}

} // namespace netsmith::cpu::simd
#endif
