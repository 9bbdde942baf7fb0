#pragma once

#include "backends/cpu/layers/Geometry.h"
#include "backends/cpu/simd/Resample.h"

namespace netsmith::cpu {

/// How a Resize samples its input. Bytes round as they do in ONNX Runtime.
struct Sampling {
    enum class Filter : std::uint8_t { Nearest, Linear, Antialiased };
    enum class Mapping : std::uint8_t { HalfPixel, PyTorchHalfPixel, Asymmetric, AlignCorners };
    enum class Rounding : std::uint8_t { HalfDown, HalfUp, Down, Up };

    Filter filter = Filter::Nearest;
    Mapping mapping = Mapping::HalfPixel;
    Rounding rounding = Rounding::HalfDown;
    bool excludesOutside = false;
};

/// One axis of a resized image, of which the positions from `first` on are wanted.
struct Stretch {
    Index input = 0;
    Index output = 0;
    float scale = 1;
    Index first = 0;
    Index count = 0;
};

/// Resizes channels-last images: floats and bytes, or any type to the nearest. It keeps its tables' memory.
class Resampler {
public:
    explicit Resampler(Sampling sampling) : m_sampling(sampling) {}

    /// `output` has the whole size, and only its wanted part is written. Bytes that are interpolated must have no
    /// gaps, and antialiasing takes up to 4 channels of them.
    void run(const View& input, const View& output, const Stretch& y, const Stretch& x, Engine& engine);

private:
    struct Table {
        std::vector<simd::Between> neighbours;
        std::vector<simd::ByteBetween> byteNeighbours;
        /// For antialiasing, in the form that `simd::filterAcross` takes.
        std::vector<Index> firsts;
        std::vector<std::int32_t> weights;
        Index taps = 0;
    };

    float source(const Stretch& axis, Index position) const;
    simd::Between neighboursOf(const Stretch& axis, Index position) const;
    void tabulateNeighbours(const Stretch& axis, Table& table) const;
    void tabulateByteNeighbours(const Stretch& axis, Index stride, Table& table) const;
    void tabulateFilter(const Stretch& axis, Table& table) const;
    void interpolateRow(const Image& input, Index image, const simd::Between& down, Rows<std::byte> out) const;
    void interpolateBytes(const Image& from, const Image& to, const Stretch& y, const Stretch& x, Workers& workers);
    void antialias(const Image& input, Index image, Rows<std::uint8_t> out, Engine& engine) const;

    Sampling m_sampling;
    Table m_down;
    Table m_across;
};

} // namespace netsmith::cpu
