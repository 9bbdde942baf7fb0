#include "backends/cpu/simd/Resample.h"

#include "backends/cpu/simd/Targets.h"

#include <algorithm>
#include <array>
#include <bit>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/simd/Resample.cpp"
#include <hwy/foreach_target.h> // NOLINT(misc-header-include-cycle)
#include "backends/cpu/simd/Vectors-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace netsmith::cpu::simd::HWY_NAMESPACE {
namespace {

using PixelTag = hn::FixedTag<std::int32_t, 4>;
/// Two pixels where vectors are that wide.
using PairTag = hn::CappedTag<std::int32_t, 8>;
constexpr Index pairLanes = hn::MaxLanes(PairTag());

void blendPixels(Area area, const std::array<Rows<const float>, 2>& rows, const Between& down, const Between* across,
                 Rows<float> out) {
    for (Index pixel = 0; pixel < area.rows; ++pixel) {
        const Between x = across[pixel];
        forVectors(area.columns, [&](Index at, auto access) NETSMITH_INLINE {
            Floats sum = splat(0);
            HWY_UNROLL(4)
            for (int corner = 0; corner < 4; ++corner)
                sum = hn::MulAdd(access.load(rows[corner / 2][x.positions[corner % 2]] + at),
                                 splat(down.weights[corner / 2] * x.weights[corner % 2]), sum);
            access.store(sum, out[pixel] + at);
        });
    }
}

using QuadTag = hn::Rebind<std::uint8_t, PixelTag>;

/// Four channels of one pixel, which `load` reads from each of its neighbours.
template <class Load>
HWY_INLINE hn::Vec<QuadTag> blendQuad(const std::uint8_t* upper, const std::uint8_t* lower, hn::Vec<PixelTag> below,
                                      const ByteBetween& across, const Load& load) {
    const PixelTag tag;
    const hn::Repartition<std::int16_t, PixelTag> shorts;
    const hn::Twice<QuadTag> pairs;
    const auto weights = hn::BitCast(shorts, hn::Set(tag, std::bit_cast<std::int32_t>(across.weights)));
    const auto along = [&](const std::uint8_t* row) NETSMITH_INLINE {
        const auto both = hn::InterleaveLower(pairs, hn::ResizeBitCast(pairs, load(row + across.offsets[0])),
                                              hn::ResizeBitCast(pairs, load(row + across.offsets[1])));
        return hn::WidenMulPairwiseAdd(tag, hn::PromoteTo(shorts, both), weights);
    };
    const auto top = along(upper);
    const auto sums = hn::MulAdd(hn::Sub(along(lower), top), below, hn::ShiftLeft<blendBits>(top));
    return hn::U8FromU32(hn::BitCast(hn::RebindToUnsigned<PixelTag>(), hn::ShiftRight<2 * blendBits>(sums)));
}

void blendBytePixels(Area area, const std::uint8_t* image, Index rowBytes, const ByteBetween& down,
                     const ByteBetween* across, std::uint8_t* out) {
    const std::uint8_t* upper = image + down.offsets[0];
    const std::uint8_t* lower = image + down.offsets[1];
    const auto below = hn::Set(PixelTag(), down.weights[1]);

    // Away from the ends of the rows a pixel moves as four bytes, and the next pixel overwrites what was too much.
    Index inner = area.columns <= 4 ? area.rows - 3 / area.columns : 0;
    while (inner > 0 && across[inner - 1].offsets[0] + area.columns + 4 > rowBytes)
        --inner;
    const auto loadFour = [](const std::uint8_t* from) NETSMITH_INLINE { return hn::LoadU(QuadTag(), from); };
    Index pixel = 0;
    for (; pixel < inner; ++pixel, out += area.columns)
        hn::StoreU(blendQuad(upper, lower, below, across[pixel], loadFour), QuadTag(), out);

    for (; pixel < area.rows; ++pixel, out += area.columns) {
        for (Index at = 0; at < area.columns; at += 4) {
            const auto count = static_cast<std::size_t>(std::min<Index>(area.columns - at, 4));
            const auto load = [&](const std::uint8_t* from)
                                  NETSMITH_INLINE { return hn::LoadN(QuadTag(), from, count); };
            hn::StoreN(blendQuad(upper + at, lower + at, below, across[pixel], load), QuadTag(), out + at, count);
        }
    }
}

void pickFromPixels(Area area, const std::uint8_t* in, std::span<const std::uint8_t> places, std::uint8_t* out) {
    const hn::FixedTag<std::uint8_t, pickedBytes> tag;
    const Index picked = std::ssize(places);
    const Index group = pickedBytes / std::max(area.columns, picked);
    std::array<std::uint8_t, pickedBytes> groupPlaces{};
    for (Index at = 0; at < group * picked; ++at)
        groupPlaces[at] = static_cast<std::uint8_t>((at / picked * area.columns) + places[at % picked]);
    const auto shuffle = hn::LoadU(tag, groupPlaces.data());

    const Index lastWhole = area.rows - ceilDiv(pickedBytes, std::min(area.columns, picked));
    Index pixel = 0;
    for (; pixel <= lastWhole; pixel += group, in += group * area.columns, out += group * picked)
        hn::StoreU(hn::TableLookupBytes(hn::LoadU(tag, in), shuffle), tag, out);
    for (; pixel < area.rows; ++pixel, in += area.columns)
        for (const std::uint8_t place : places)
            *out++ = in[place];
}

void widen(Area area, const std::uint8_t* in, std::int32_t* out) {
    const hn::Repartition<std::uint8_t, PairTag> bytes;
    std::array<std::uint8_t, 4 * pairLanes> places;
    for (Index at = 0; at < 4 * pairLanes; ++at)
        places[at] = at % 4 == 0 ? static_cast<std::uint8_t>(at / 16 * area.columns + at / 4 % 4) : 0x80;
    const auto shuffle = hn::LoadU(bytes, places.data());
    for (Index pixel = 0; pixel < area.rows; pixel += pairLanes / 4) {
        const auto spread = hn::TableLookupBytesOr0(hn::LoadDup128(bytes, in + pixel * area.columns), shuffle);
        hn::StoreU(hn::BitCast(PairTag(), spread), PairTag(), out + 4 * pixel);
    }
}

template <class Tag>
HWY_INLINE auto toBytes(Tag tag, hn::Vec<Tag> sums) {
    const auto rounded = hn::ShiftRight<filterBits>(hn::Add(sums, hn::Set(tag, 1 << (filterBits - 1))));
    return hn::DemoteTo(hn::Rebind<std::uint8_t, Tag>(), rounded);
}

template <class Tag>
HWY_INLINE hn::Vec<PixelTag> sumOfPixels(Tag /*tag*/, hn::Vec<Tag> sums) {
    if constexpr (hn::MaxLanes(Tag()) == 4)
        return sums;
    else
        return hn::Add(hn::LowerHalf(PixelTag(), sums), hn::UpperHalf(PixelTag(), sums));
}

void acrossPixels(Area area, const std::int32_t* in, const Index* firsts, const std::int32_t* weights, Index taps,
                  std::uint8_t* out) {
    const PairTag tag;
    for (Index pixel = 0; pixel < area.rows; ++pixel, weights += 4 * taps, out += area.columns) {
        const std::int32_t* first = in + 4 * firsts[pixel];
        auto sums = hn::Zero(tag);
        for (Index at = 0; at < 4 * taps; at += pairLanes)
            sums = hn::MulAdd(hn::LoadU(tag, first + at), hn::LoadU(tag, weights + at), sums);
        hn::StoreU(toBytes(PixelTag(), sumOfPixels(tag, sums)), hn::Rebind<std::uint8_t, PixelTag>(), out);
    }
}

void downRows(Area area, Rows<const std::uint8_t> in, const std::int32_t* weights, std::uint8_t* out) {
    const IntTag tag;
    forVectors(area.columns, [&](Index at, auto access) NETSMITH_INLINE {
        Ints sums = hn::Zero(tag);
        for (Index row = 0; row < area.rows; ++row)
            sums = hn::MulAdd(hn::PromoteTo(tag, access.load(in[row] + at)), hn::Set(tag, weights[4 * row]), sums);
        access.store(toBytes(tag, sums), out + at);
    });
}

} // namespace
} // namespace netsmith::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netsmith::cpu::simd {

HWY_EXPORT(blendPixels);
HWY_EXPORT(blendBytePixels);
HWY_EXPORT(pickFromPixels);
HWY_EXPORT(widen);
HWY_EXPORT(acrossPixels);
HWY_EXPORT(downRows);

void blendRow(Area area, const std::array<Rows<const float>, 2>& rows, const Between& down, const Between* across,
              Rows<float> out) {
    HWY_DYNAMIC_DISPATCH(blendPixels)(area, rows, down, across, out);
}

void blendByteRow(Area area, const std::uint8_t* image, Index rowBytes, const ByteBetween& down,
                  const ByteBetween* across, std::uint8_t* out) {
    HWY_DYNAMIC_DISPATCH(blendBytePixels)(area, image, rowBytes, down, across, out);
}

void pickBytes(Area area, const std::uint8_t* in, std::span<const std::uint8_t> places, std::uint8_t* out) {
    HWY_DYNAMIC_DISPATCH(pickFromPixels)(area, in, places, out);
}

void widenPixels(Area area, const std::uint8_t* in, std::int32_t* out) {
    HWY_DYNAMIC_DISPATCH(widen)(area, in, out);
}

void filterAcross(Area area, const std::int32_t* in, const Index* firsts, const std::int32_t* weights, Index taps,
                  std::uint8_t* out) {
    HWY_DYNAMIC_DISPATCH(acrossPixels)(area, in, firsts, weights, taps, out);
}

void filterDown(Area area, Rows<const std::uint8_t> in, const std::int32_t* weights, std::uint8_t* out) {
    HWY_DYNAMIC_DISPATCH(downRows)(area, in, weights, out);
}

} // namespace netsmith::cpu::simd
#endif
