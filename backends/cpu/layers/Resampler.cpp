#include "backends/cpu/layers/Resampler.h"

#include <cmath>
#include <cstring>

namespace netsmith::cpu {

float Resampler::source(const Stretch& axis, Index position) const {
    using enum Sampling::Mapping;
    const auto at = static_cast<float>(position);
    if (axis.scale == 1 || m_sampling.mapping == Asymmetric) return at / axis.scale;
    if (m_sampling.mapping != HalfPixel && axis.output == 1) return 0;
    if (m_sampling.mapping == AlignCorners)
        return at * static_cast<float>(axis.input - 1) / static_cast<float>(axis.output - 1);
    return (at + 0.5F) / axis.scale - 0.5F;
}

simd::Between Resampler::neighboursOf(const Stretch& axis, Index position) const {
    using enum Sampling::Rounding;
    const float at = std::clamp(source(axis, position), 0.F, static_cast<float>(axis.input - 1));
    const Index before = std::min(static_cast<Index>(at), axis.input - 1);
    const Index after = std::min(before + 1, axis.input - 1);
    const float past = at - static_cast<float>(before);
    if (m_sampling.filter == Sampling::Filter::Linear) return {{before, past > 0 ? after : before}, {1 - past, past}};
    const Sampling::Rounding rounding = m_sampling.rounding;
    const bool up = rounding == HalfDown ? past > 0.5F : rounding == HalfUp ? past >= 0.5F : rounding == Up && past > 0;
    return {{up ? after : before, 0}, {}};
}

void Resampler::tabulateNeighbours(const Stretch& axis, Table& table) const {
    table.neighbours.resize(axis.count);
    for (Index index = 0; index < axis.count; ++index)
        table.neighbours[index] = neighboursOf(axis, axis.first + index);
}

void Resampler::tabulateByteNeighbours(const Stretch& axis, Index stride, Table& table) const {
    constexpr int one = 1 << simd::blendBits;
    table.byteNeighbours.resize(axis.count);
    for (Index index = 0; index < axis.count; ++index) {
        const auto [positions, weights] = neighboursOf(axis, axis.first + index);
        const auto past = static_cast<std::int16_t>(weights[1] * one);
        table.byteNeighbours[index] = {.offsets = {positions[0] * stride, positions[1] * stride},
                                       .weights = {static_cast<std::int16_t>(one - past), past}};
    }
}

/// A triangle that widens as the image shrinks. What lies outside is dropped, or counts to the edge.
void Resampler::tabulateFilter(const Stretch& axis, Table& table) const {
    const float support = std::max(1 / axis.scale, 1.F);
    const float slope = 1 / support;
    table.taps = roundUp(std::min(static_cast<Index>(2 * support) + 2, axis.input), 2);
    table.firsts.resize(axis.count);
    table.weights.assign(axis.count * table.taps * 4, 0);
    for (Index index = 0; index < axis.count; ++index) {
        const float centre = 0.5F + source(axis, axis.first + index);
        auto begin = static_cast<Index>(std::floor(centre - support + 0.5F));
        auto end = static_cast<Index>(std::floor(centre + support + 0.5F));
        const Index first = table.firsts[index] = std::clamp<Index>(begin, 0, axis.input - 1);
        const Index last = std::clamp(end - 1, first, std::min(axis.input, first + table.taps) - 1);
        if (m_sampling.excludesOutside) std::tie(begin, end) = std::pair(first, last + 1);
        const auto weightOf = [&](Index from, Index to) {
            float sum = 0;
            for (Index at = from; at < to; ++at)
                sum += std::max(0.F, 1 - std::abs((static_cast<float>(at) - centre + 0.5F) * slope));
            return sum;
        };
        const float total = weightOf(begin, end);
        const float factor = total > 0 ? 1 / total : 1;
        for (Index at = first; at <= last; ++at) {
            const float weight = weightOf(at == first ? begin : at, at == last ? end : at + 1) * factor;
            std::fill_n(&table.weights[(index * table.taps + at - first) * 4], 4,
                        std::lround(weight * (1 << simd::filterBits)));
        }
    }
}

void Resampler::interpolateRow(const Image& input, Index image, const simd::Between& down, Rows<std::byte> out) const {
    const Area area{std::ssize(m_across.neighbours), input.channels};
    const simd::Between* across = m_across.neighbours.data();
    const Index upper = input.pixel(image, down.positions[0], 0);
    const Index lower = input.pixel(image, down.positions[1], 0);
    if (m_sampling.filter == Sampling::Filter::Nearest) {
        for (Index pixel = 0; pixel < area.rows; ++pixel)
            std::memcpy(out[pixel], input.bytes(upper)[across[pixel].positions[0]], area.columns * input.elementBytes);
    } else {
        simd::blendRow(area, {input.rows<const float>(upper), input.rows<const float>(lower)}, down, across,
                       {reinterpret_cast<float*>(out.data), out.stride / input.elementBytes});
    }
}

void Resampler::interpolateBytes(const Image& from, const Image& to, const Stretch& y, const Stretch& x,
                                 Workers& workers) {
    const Index rowBytes = from.width * from.channels;
    tabulateByteNeighbours(y, rowBytes, m_down);
    tabulateByteNeighbours(x, from.channels, m_across);
    workers.forRanges(to.batch * y.count, x.count * to.channels, [&](Index first, Index count) {
        for (Index row = first; row < first + count; ++row) {
            const Index image = row / y.count;
            const Index line = row % y.count;
            simd::blendByteRow({.rows = x.count, .columns = to.channels},
                               from.rows<std::uint8_t>(from.pixel(image, 0, 0)).data, rowBytes,
                               m_down.byteNeighbours[line], m_across.byteNeighbours.data(),
                               to.rows<std::uint8_t>(to.pixel(image, y.first + line, x.first)).data);
        }
    });
}

void Resampler::antialias(const Image& input, Index image, Rows<std::uint8_t> out, Engine& engine) const {
    constexpr Index band = 32;
    constexpr Index slack = 8;
    const Area size{std::ssize(m_down.firsts), std::ssize(m_across.firsts)};
    const Index top = m_down.firsts.front();
    const Index bottom = std::min(m_down.firsts.back() + m_down.taps, input.height);
    const Index left = m_across.firsts.front();
    const Area read{std::min(m_across.firsts.back() + m_across.taps, input.width) - left, input.channels};
    const View narrowed =
        engine.allocate(DataType::UInt8, {bottom - top, size.columns * input.channels + slack}, {0, 1});
    const Rows<std::uint8_t> rows{narrowed.as<std::uint8_t>(), narrowed.shape[1]};

    engine.workers.forEach(ceilDiv(bottom - top, band), [&](Index index, Worker& worker) {
        auto* bytes = worker.scratch<std::uint8_t>(Scratch::Slice, read.rows * read.columns);
        auto* wide = worker.scratch<std::int32_t>(Scratch::Input, 4 * (input.width + m_across.taps + slack));
        for (Index y = top + index * band; y < std::min(bottom, top + (index + 1) * band); ++y) {
            std::copy_n(input.rows<std::uint8_t>(input.pixel(image, y, left)).data, read.rows * read.columns, bytes);
            simd::widenPixels(read, bytes, wide + 4 * left);
            simd::filterAcross({size.columns, input.channels}, wide, m_across.firsts.data(), m_across.weights.data(),
                               m_across.taps, rows[y - top]);
        }
    });
    engine.workers.forRanges(size.rows, size.columns * m_down.taps, [&](Index first, Index count) {
        for (Index y = first; y < first + count; ++y)
            simd::filterDown({std::min(m_down.taps, bottom - m_down.firsts[y]), size.columns * input.channels},
                             rows.from(m_down.firsts[y] - top), &m_down.weights[y * m_down.taps * 4], out[y]);
    });
}

void Resampler::run(const View& input, const View& output, const Stretch& y, const Stretch& x, Engine& engine) {
    const Image from(input);
    const Image to(output);
    if (m_sampling.filter == Sampling::Filter::Antialiased) {
        tabulateFilter(y, m_down);
        tabulateFilter(x, m_across);
        for (Index image = 0; image < to.batch; ++image)
            antialias(from, image,
                      {to.rows<std::uint8_t>(to.pixel(image, y.first, x.first)).data, to.width * to.stride}, engine);
        return;
    }
    if (m_sampling.filter == Sampling::Filter::Linear && input.type == DataType::UInt8) {
        interpolateBytes(from, to, y, x, engine.workers);
        return;
    }
    tabulateNeighbours(y, m_down);
    tabulateNeighbours(x, m_across);
    engine.workers.forRanges(to.batch * y.count, x.count * (to.channels + 8), [&](Index first, Index count) {
        for (Index row = first; row < first + count; ++row)
            interpolateRow(from, row / y.count, m_down.neighbours[row % y.count],
                           to.bytes(to.pixel(row / y.count, y.first + row % y.count, x.first)));
    });
}

} // namespace netsmith::cpu
