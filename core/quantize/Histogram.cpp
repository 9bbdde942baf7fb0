#include "core/quantize/Histogram.h"

#include <bit>
#include <cmath>
#include <utility>

namespace netsmith::quant {
namespace {

constexpr int droppedBits = 16;
constexpr int binsPerSign = 32 * 128;
/// Zeros are common, and counting them in turn in several bins keeps each increment from waiting for the last.
constexpr int zeroBins = 8;

int keyOf(float value) {
    return static_cast<int>((std::bit_cast<std::uint32_t>(value) & 0x7FFFFFFFU) >> droppedBits);
}

float magnitudeOf(int key) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(key) << droppedBits);
}

} // namespace

void Histogram::add(std::span<const float> values, Range extremes) {
    m_counts.resize(2 * binsPerSign);
    m_extremes = m_extremes.united(extremes);
    slideTo(std::max(m_base, keyOf(m_extremes.magnitude()) - (binsPerSign - 1)));

    constexpr int blockSize = 512;
    std::array<std::int32_t, blockSize> places{};
    const int base = m_base;
    for (std::size_t start = 0; start < values.size(); start += blockSize) {
        const float* block = values.data() + start;
        const int size = static_cast<int>(std::min<std::size_t>(blockSize, values.size() - start));
#pragma omp simd
        for (int i = 0; i < size; ++i) {
            const int place = keyOf(block[i]) - base;
            const int sign = std::bit_cast<std::int32_t>(block[i]) >> 31;
            places[i] = (place < zeroBins ? (i & (zeroBins - 1)) : place) + (sign & binsPerSign);
        }
        for (int i = 0; i < size; ++i)
            ++m_counts[places[i]];
    }
}

void Histogram::slideTo(int base) {
    const int shift = base - m_base;
    if (shift == 0) return;
    for (const int side : {0, binsPerSign})
        for (int place = zeroBins; place < binsPerSign; ++place)
            m_counts[side + std::max(place - shift, 0)] += std::exchange(m_counts[side + place], 0);
    m_base = base;
}

std::vector<Histogram::Bin> Histogram::bins() const {
    std::vector<Bin> bins;
    if (m_counts.empty()) return bins;
    const auto append = [&](float low, float high, std::uint64_t count) {
        if (count > 0) bins.push_back({{m_extremes.clamp(low), m_extremes.clamp(high)}, static_cast<double>(count)});
    };
    for (int place = binsPerSign - 1; place >= zeroBins; --place)
        append(-magnitudeOf(m_base + place + 1), -magnitudeOf(m_base + place), m_counts[binsPerSign + place]);
    std::uint64_t zeros = 0;
    for (int place = 0; place < zeroBins; ++place)
        zeros += m_counts[place] + m_counts[binsPerSign + place];
    append(0, 0, zeros);
    for (int place = zeroBins; place < binsPerSign; ++place)
        append(magnitudeOf(m_base + place), magnitudeOf(m_base + place + 1), m_counts[place]);
    return bins;
}

std::vector<double> Histogram::resampled(Range range, int size) const {
    std::vector<double> counts(size);
    if (!(range.high > range.low)) return counts;
    const double perUnit = size / (static_cast<double>(range.high) - range.low);
    for (const Bin& bin : bins()) {
        const double from = (static_cast<double>(bin.range.low) - range.low) * perUnit;
        const double to = (static_cast<double>(bin.range.high) - range.low) * perUnit;
        if (bin.range.high < range.low || bin.range.low > range.high) continue;
        const int first = static_cast<int>(std::clamp(from, 0.0, size - 1.0));
        if (to <= from) {
            counts[first] += bin.count;
            continue;
        }
        for (int i = first; i < size && i < to; ++i)
            counts[i] += bin.count * (std::min<double>(to, i + 1) - std::max<double>(from, i)) / (to - from);
    }
    return counts;
}

} // namespace netsmith::quant
