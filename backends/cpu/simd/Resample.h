#pragma once

#include "backends/cpu/Basics.h"

#include <array>
#include <span>

// Vector code that resizes channels-last images, and picks their channels.

namespace netsmith::cpu::simd {

/// An output position between two input ones.
struct Between {
    std::array<Index, 2> positions;
    std::array<float, 2> weights;
};

/// One output row of `area.rows` pixels, from the input rows `down` and the pixels `across` of them.
void blendRow(Area area, const std::array<Rows<const float>, 2>& rows, const Between& down, const Between* across,
              Rows<float> out);

/// Interpolation of bytes has weights in this many fractional bits.
constexpr int blendBits = 10;

/// An output position between two input ones, for bytes. The weights add up to one.
struct ByteBetween {
    std::array<Index, 2> offsets;
    std::array<std::int16_t, 2> weights;
};

/// One output row of `area.rows` pixels without gaps, truncated. `down` has offsets into the image and `across` into
/// its rows, which have `rowBytes` each. `across` goes from left to right, and pairs a pixel with itself or the next.
void blendByteRow(Area area, const std::uint8_t* image, Index rowBytes, const ByteBetween& down,
                  const ByteBetween* across, std::uint8_t* out);

/// The most bytes that a pixel may have before and after `pickBytes`.
constexpr Index pickedBytes = 16;

/// Makes each of `area.rows` pixels of `area.columns` bytes into one of its bytes at `places`. Neither side has gaps.
void pickBytes(Area area, const std::uint8_t* in, std::span<const std::uint8_t> places, std::uint8_t* out);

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
