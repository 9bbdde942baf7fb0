#pragma once

#include "core/quantize/Grid.h"

namespace netsmith::quant {

/// Counts floats by their leading bits, so that every bin is under 1% as wide as its values are large. That needs no
/// range in advance and no second pass, takes fixed memory, and gives the same counts in any order of the values.
class Histogram {
public:
    struct Bin {
        Range range;
        double count = 0;

        double middle() const { return (static_cast<double>(range.low) + range.high) / 2; }
    };

    /// The values must be finite, and `extremes` must hold their least and their greatest.
    void add(std::span<const float> values, Range extremes);

    Range extremes() const { return m_extremes; }
    /// Those that are not empty, ascending. Values under 2^-32 of the largest are in a bin of zeros, with no width.
    std::vector<Bin> bins() const;
    /// The counts in `size` bins of equal width across `range`. Values outside it are left out.
    std::vector<double> resampled(Range range, int size) const;

private:
    void slideTo(int base);

    Range m_extremes;
    /// The leading bits of the magnitudes in the first bin.
    int m_base = 0;
    /// By magnitude: the positive values, then the negative ones.
    std::vector<std::uint64_t> m_counts;
};

} // namespace netsmith::quant
