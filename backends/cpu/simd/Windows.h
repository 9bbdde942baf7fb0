#pragma once

#include "backends/cpu/Multiplier.h"
#include "core/graph/DataType.h"

// Vector code for windows that slide over channels-last images.

namespace netsmith::cpu::simd {

/// A depthwise convolution computes this many pixels at a time, and so may read and write past the end of a row.
constexpr Index depthwiseRun = 7;

/// One output row of a depthwise convolution. Every pixel and every tap takes `panelWidth` floats.
struct DepthwiseRow {
    /// Already padded. The stride leads from one row of the kernel to the next.
    Rows<const float> input;
    const float* weights = nullptr;
    Area kernel;
    Index stride = 1;
    Index dilation = 1;
    Index pixels = 0;
    Index channels = 0;
    /// Sums are stored as int32 in place of float.
    bool wholeSums = false;
};

void depthwise(const DepthwiseRow& row, void* sums);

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
