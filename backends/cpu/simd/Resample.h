#pragma once

#include "backends/cpu/Basics.h"

#include <array>

// Vector code that resizes channels-last images.

namespace netsmith::cpu::simd {

/// An output position between two input ones.
struct Between {
    std::array<Index, 2> positions;
    std::array<float, 2> weights;
};

/// One output row of `area.rows` pixels, from the input rows `down` and the pixels `across` of them.
void blendRow(Area area, const std::array<Rows<const float>, 2>& rows, const Between& down, const Between* across,
              Rows<float> out);

/// Filters of bytes have weights in this many fractional bits.
constexpr int filterBits = 22;

/// Spreads `area.rows` pixels of up to four bytes to four integers each. Reads and writes up to 32 bytes too many.
void widenPixels(Area area, const std::uint8_t* in, std::int32_t* out);
/// Filters such pixels into `area.rows` pixels of bytes, and writes up to 3 bytes too many. Each has a first position
/// and `taps` weights, an even number, each four times over.
void filterAcross(Area area, const std::int32_t* in, const Index* firsts, const std::int32_t* weights, Index taps,
                  std::uint8_t* out);
/// Filters `area.rows` rows of bytes into one, with weights as above.
void filterDown(Area area, Rows<const std::uint8_t> in, const std::int32_t* weights, std::uint8_t* out);

} // namespace netsmith::cpu::simd
