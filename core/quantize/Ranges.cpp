#include "core/quantize/Ranges.h"

#include <cmath>
#include <numeric>

namespace netsmith {

std::span<const std::string_view> namesOf(Method /*unused*/) {
    static constexpr std::array<std::string_view, 5> names{"auto", "minmax", "percentile", "entropy", "mse"};
    return names;
}

namespace quant {
namespace {

using Bins = std::vector<Histogram::Bin>;

float quantile(const Bins& bins, double share) {
    double wanted = 0;
    for (const Histogram::Bin& bin : bins)
        wanted += bin.count * share;
    for (const Histogram::Bin& bin : bins) {
        if (wanted <= bin.count)
            return std::lerp(bin.range.low, bin.range.high, static_cast<float>(wanted / bin.count));
        wanted -= bin.count;
    }
    return bins.back().range.high;
}

double squaredError(const Bins& bins, const Grid& grid) {
    const Range range = grid.range();
    const double rounding = static_cast<double>(grid.scale) * grid.scale / 12;
    double sum = 0;
    for (const Histogram::Bin& bin : bins) {
        const double value = bin.middle();
        const double beyond = std::max(range.low - value, value - range.high);
        const bool becomesZero = 2 * std::abs(value) < grid.scale;
        sum += bin.count * (beyond > 0 ? beyond * beyond : becomesZero ? value * value : rounding);
    }
    return sum;
}

/// Moves one end at a time, or both together for a symmetric encoding.
Range leastSquaresRange(const Bins& bins, Range full, const Encoding& encoding, bool powerOfTwo) {
    constexpr int tries = 96;
    constexpr float shrinking = 0.965F;
    Range best = full;
    double least = squaredError(bins, Grid::covering(best, encoding, powerOfTwo));
    for (const bool movesHigh : {true, false, true}) {
        Range range = best;
        float share = 1;
        for (int i = 0; i < tries; ++i, share *= shrinking) {
            if (movesHigh || encoding.symmetric) range.high = full.high * share;
            if (!movesHigh || encoding.symmetric) range.low = full.low * share;
            const double error = squaredError(bins, Grid::covering(range, encoding, powerOfTwo));
            if (error < least) std::tie(best, least) = std::pair(range, error);
        }
        if (encoding.symmetric || full.low >= 0) break;
    }
    return best;
}

/// Kullback-Leibler divergence between the first `kept` counts with the rest piled on their end, and what is left of
/// them after merging into `levels` levels.
double divergence(const std::vector<double>& counts, int kept, int levels) {
    const double inside = std::accumulate(counts.begin(), counts.begin() + kept, 0.0);
    const double outside = std::accumulate(counts.begin() + kept, counts.end(), 0.0);
    if (inside <= 0) return std::numeric_limits<double>::infinity();
    constexpr double leastCount = 1e-4;
    double sum = 0;
    for (int level = 0; level < levels; ++level) {
        const auto first = counts.begin() + level * kept / levels;
        const auto last = counts.begin() + (level + 1) * kept / levels;
        const auto filled = std::count_if(first, last, [](double count) { return count > 0; });
        const double merged = std::max(std::accumulate(first, last, 0.0) / std::max<double>(filled, 1), leastCount);
        for (auto bin = first; bin != last; ++bin) {
            const double p = (*bin + (bin + 1 == counts.begin() + kept ? outside : 0)) / (inside + outside);
            if (p > 0) sum += p * std::log(p * inside / merged);
        }
    }
    return sum;
}

Range leastDivergenceRange(const Histogram& histogram, Range full, const Encoding& encoding) {
    constexpr int size = 2048;
    constexpr int stride = 8;
    const float magnitude = full.magnitude();
    if (encoding.bits > 8 || magnitude == 0) return full;
    const std::vector<double> both = histogram.resampled({-magnitude, magnitude}, 2 * size);
    std::vector<double> counts(size);
    for (int i = 1; i < size; ++i)
        counts[i] = both[size + i] + both[size - 1 - i];
    // Zero is exact on every grid, so its spike says nothing about the range.
    counts[0] = counts[1];

    const int levels = full.low < 0 || encoding.symmetric ? 128 : 256;
    int best = size;
    double least = divergence(counts, size, levels);
    for (int kept = size - stride; kept >= 2 * levels; kept -= stride)
        if (const double loss = divergence(counts, kept, levels); loss < least)
            std::tie(best, least) = std::pair(kept, loss);
    const float threshold = magnitude * static_cast<float>(best) / size;
    return {std::max(full.low, -threshold), std::min(full.high, threshold)};
}

} // namespace

Range clippedRange(const Histogram& histogram, Range useful, const RangeRule& rule, const Encoding& encoding,
                   bool powerOfTwo) {
    Bins bins = histogram.bins();
    if (bins.empty()) return {};
    for (Histogram::Bin& bin : bins)
        bin.range = {useful.clamp(bin.range.low), useful.clamp(bin.range.high)};
    const Range full = Range{bins.front().range.low, bins.back().range.high}.withZero();
    if (rule.method == Method::Mse) return leastSquaresRange(bins, full, encoding, powerOfTwo);
    // Spikes, as flat areas of an image give, mislead the divergence into cutting off much of a tensor.
    constexpr double leastKeptByEntropy = 99.9;
    const double cut = (1 - (rule.method == Method::Entropy ? leastKeptByEntropy : rule.percentile) / 100) / 2;
    const Range kept{quantile(bins, cut), quantile(bins, 1 - cut)};
    if (rule.method == Method::Entropy) return kept.united(leastDivergenceRange(histogram, full, encoding));
    // In a tensor that is nearly all zeros, the rare values are all that there is.
    return kept.magnitude() > 0 ? kept : full;
}

} // namespace quant
} // namespace netsmith
