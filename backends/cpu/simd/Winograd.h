#pragma once

#include "backends/cpu/Basics.h"

// The transforms of Winograd's F(tile × tile, 3 × 3), for a `tile` of 2 or 4. A patch has (tile + 2)² positions, and
// the matrices here have one row for each position or pixel, and one column for each channel.

namespace netsmith::cpu::simd {

/// From the 9 taps of the kernel to the positions. `count` is a multiple of 16.
void transformWeights(int tile, Index count, Rows<const float> taps, Rows<float> out);
/// From the pixels of a patch, row by row, to the positions. `channels` is at least 16.
void transformInput(int tile, Index channels, const float* const* pixels, Rows<float> out);
/// From the positions to the pixels of a tile. Rows have room for a multiple of 16 channels.
/// Returns whether every result is finite.
bool transformOutput(int tile, Index channels, Rows<const float> in, Rows<float> out);

} // namespace netsmith::cpu::simd
