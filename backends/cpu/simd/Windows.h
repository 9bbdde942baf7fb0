#pragma once

#include "backends/cpu/Multiplier.h"
#include "backends/cpu/simd/Floats.h"
#include "core/graph/DataType.h"

// Vector code for windows that slide over channels-last images.

namespace netsmith::cpu::simd {

/// A depthwise convolution computes this many pixels at a time, and so may read past the end of a row.
constexpr Index depthwiseRun = 7;

/// A tile of a depthwise convolution. Every input pixel and every tap takes `panelWidth` floats.
struct DepthwiseTile {
    /// Already padded, with a row for each row of the image.
    Rows<const float> input;
    const float* weights = nullptr;
    Area kernel;
    Area stride;
    Area dilation;
    Area size;
    Index channels = 0;
    /// With a row for each pixel, and `outputWidth` pixels in a row of the image.
    Rows<float> output;
    Index outputWidth = 0;
    /// Null for integer sums, which are stored as int32.
    const float* bias = nullptr;
    Bounds bounds;
};

void depthwise(const DepthwiseTile& tile);

/// `pixels` windows side by side, each of `taps` pixels. Steps count elements.
struct PoolRun {
    const std::byte* input = nullptr;
    Area taps;
    Index rowStep = 0;
    Index columnStep = 0;
    Index pixelStep = 0;
    std::byte* output = nullptr;
    Index outputStep = 0;
    Index pixels = 0;
    Index channels = 0;
};

/// For float32, where NaN wins, and for bytes.
void maxPool(const PoolRun& run, DataType type);
void averagePool(const PoolRun& run, float divisor);

} // namespace netsmith::cpu::simd
