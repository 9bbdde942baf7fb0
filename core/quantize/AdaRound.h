#pragma once

#include "core/quantize/Calibration.h"

// Adaptive rounding: each weight goes up or down, whichever leaves the least error in the layer's output. That error is
// e H e', where e is the rounding error of one row of weights, and H holds the mean products of the layer's inputs.
// So samples are needed only to sum up H. The choice is made one weight at a time along H's Cholesky factor, with each
// making up for those before it, and may then be improved by flipping single weights.

namespace netsmith::quant {

/// Halves go to the even neighbour.
void roundToNearest(std::span<float> values);

/// How much work goes into rounding.
struct RoundingEffort {
    /// The most weights of a row that are chosen together.
    int blockWidth = 0;
    /// How many patches H is summed from, over all samples.
    int patches = 0;
    int flipSweeps = 0;

    static constexpr RoundingEffort quick() { return {.blockWidth = 96, .patches = 1024, .flipSweeps = 0}; }
    static constexpr RoundingEffort full() { return {.blockWidth = 576, .patches = 8192, .flipSweeps = 3}; }
};

/// H of one layer. Only blocks on its diagonal are kept, so time and memory grow as the weights do.
class InputCorrelation {
public:
    /// The node must satisfy `hasPlainWeights`.
    InputCorrelation(const Model& model, const Node& layer, RoundingEffort effort);

    /// Takes in some of the patches that the layer reads from this input, which is one of `samples`.
    void add(const Tensor& input, std::size_t samples);
    /// Call this once, between the last `add` and the first `round`.
    void finish();

    /// Rounds one row of weights, which is given in steps of its grid.
    void round(std::span<float> row, std::int64_t group) const;

private:
    struct Block {
        std::int64_t first = 0;
        int size = 0;
        std::vector<float> products;
        std::vector<float> factor;
    };

    void readPatch(const Tensor& input, std::span<float> patch);
    void round(std::span<float> weights, const Block& block) const;

    RoundingEffort m_effort;
    /// Empty for a matrix product.
    Extents m_kernel;
    Extents m_dilations;
    std::int64_t m_columns = 0;
    std::int64_t m_groups = 1;
    /// Group by group, each with the same number.
    std::vector<Block> m_blocks;
    std::uint64_t m_drawn = 0;
};

} // namespace netsmith::quant
