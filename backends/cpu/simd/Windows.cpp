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
HWY_INLINE void addKernelRow(const DepthwiseRow& row, const float* input, const float* weights, RunSums& sums) {
    if constexpr (Width == 0) {
        for (Index tap = 0; tap < row.kernel.columns; ++tap) {
            const Floats weight = Whole().load(weights + tap * panelWidth);
            HWY_UNROLL(8)
            for (Index pixel = 0; pixel < depthwiseRun; ++pixel) {
                const Floats x = Whole().load(input + (pixel * row.stride + tap * row.dilation) * panelWidth);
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

/// A `Width` of 0 takes any geometry.
template <int Width, int Stride>
void convolveWith(const DepthwiseRow& given, float* out) {
    const DepthwiseRow row = given;
    for (Index first = 0; first < row.pixels; first += depthwiseRun) {
        for (Index channel = 0; channel < row.channels; channel += lanes) {
            RunSums sums;
            HWY_UNROLL(8)
            for (Index pixel = 0; pixel < depthwiseRun; ++pixel)
                sums[pixel] = splat(0);
            for (Index y = 0; y < row.kernel.rows; ++y)
                addKernelRow<Width, Stride>(row, row.input[y] + first * row.stride * panelWidth + channel,
                                            row.weights + y * row.kernel.columns * panelWidth + channel, sums);
            HWY_UNROLL(8)
            for (Index pixel = 0; pixel < depthwiseRun; ++pixel) {
                const Floats sum =
                    row.wholeSums ? hn::BitCast(FloatTag(), hn::ConvertInRangeTo(IntTag(), sums[pixel])) : sums[pixel];
                Whole().store(sum, out + (first + pixel) * panelWidth + channel);
            }
        }
    }
}

void convolveRow(const DepthwiseRow& row, float* sums) {
    const auto is = [&](Index width, Index stride) {
        return row.kernel.columns == width && row.stride == stride && row.dilation == 1;
    };
    if (is(3, 1)) return convolveWith<3, 1>(row, sums);
    if (is(3, 2)) return convolveWith<3, 2>(row, sums);
    if (is(5, 1)) return convolveWith<5, 1>(row, sums);
    if (is(7, 1)) return convolveWith<7, 1>(row, sums);
    convolveWith<0, 0>(row, sums);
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

HWY_EXPORT(convolveRow);
HWY_EXPORT(poolLargest);
HWY_EXPORT(poolAverage);

void depthwise(const DepthwiseRow& row, void* sums) {
    HWY_DYNAMIC_DISPATCH(convolveRow)(row, static_cast<float*>(sums));
}

void maxPool(const PoolRun& run, DataType type) {
    HWY_DYNAMIC_DISPATCH(poolLargest)(run, type);
}

void averagePool(const PoolRun& run, float divisor) {
    HWY_DYNAMIC_DISPATCH(poolAverage)(run, divisor);
}

} // namespace netsmith::cpu::simd
#endif
