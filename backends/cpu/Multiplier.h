#pragma once

#include "backends/cpu/Basics.h"

#include <memory>

// Matrix products, by oneDNN.

namespace netsmith::cpu {

/// A right-hand matrix is packed as panels of this many columns, one after another, each row-major.
constexpr Index panelWidth = 32;

/// The floats that one panel takes.
constexpr Index panelSize(Index depth) {
    return roundUp(depth, 16) * panelWidth;
}

/// `batch` products of a [rows, depth] matrix and a [depth, columns] one.
struct Product {
    Index rows = 0;
    Index depth = 0;
    Index columns = 0;
    Index batch = 1;
    /// From one matrix of the batch to the next, in elements. The right-hand panels follow each other.
    Index leftStep = 0;
    Index resultStep = 0;
    /// Whether one right-hand matrix serves the whole batch.
    bool sharesRight = false;
};

/// Signed bytes as a right-hand matrix, in the layout that oneDNN likes on this CPU.
class PackedBytes {
public:
    /// `values` is row-major. The layout suits products of `typicalRows` rows.
    PackedBytes(const std::int8_t* values, Index depth, Index columns, Index typicalRows);

    /// The largest magnitude that this CPU multiplies with any unsigned byte and no saturation. Without VNNI, pairs of
    /// products are summed in 16 bits.
    static int largestExact();

private:
    friend class Multiplier;
    struct Layouts;
    std::shared_ptr<Layouts> m_layouts;
};

/// Multiplies on the calling thread, and keeps the primitives of the shapes that it has seen, up to a bound.
class Multiplier {
public:
    Multiplier();
    Multiplier(const Multiplier&) = delete;
    Multiplier& operator=(const Multiplier&) = delete;
    ~Multiplier();

    void multiply(const Product& product, Rows<const float> left, const float* panels, Rows<float> result);
    /// `left` and `result` have no gaps between rows. Sums pass through float, so they are exact up to 2^24.
    void multiply(Index rows, const std::uint8_t* left, const PackedBytes& right, std::int32_t* result);

private:
    class Primitives;
    std::unique_ptr<Primitives> m_primitives;
};

} // namespace netsmith::cpu
