#pragma once

#include <cstdint>
#include <span>

namespace netsmith {

/// How far values are from those of a reference. It adds up over samples.
class TensorError {
public:
    /// `sqnr` is never further from zero than this, which stands for no error at all.
    static constexpr double sqnrLimit = 160;

    /// Both have one size. Where only one of a pair is finite, the error is without bound.
    void add(std::span<const float> expected, std::span<const float> actual);

    bool empty() const { return m_count == 0; }
    /// The ratio of signal to noise, in decibels.
    double sqnr() const;
    double cosine() const;
    /// The largest absolute difference.
    double largest() const { return m_largest; }

private:
    std::int64_t m_count = 0;
    double m_expected = 0;
    double m_actual = 0;
    double m_noise = 0;
    double m_largest = 0;
};

} // namespace netsmith
