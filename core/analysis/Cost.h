#pragma once

#include "core/graph/Shapes.h"

namespace netsmith {

/// Figures for a batch of 1 where the batch is open. Nothing where they depend on another size that is open.
struct Cost {
    /// Elements of the weights, Constant nodes included. Shapes, indices, scales and zero points do not count.
    std::int64_t parameters = 0;
    std::int64_t weightBytes = 0;
    /// Multiply-accumulates of convolutions, matrix products, attention and recurrent layers.
    std::optional<std::int64_t> macs = 0;
    /// The size of the outputs.
    std::optional<std::int64_t> activationBytes = 0;
};

/// A quantized weight counts for the node that reads it through DequantizeLinear. A node with subgraphs has their
/// weights, and the MACs of its dearer branch; those of a loop are unknown.
Cost costOf(const Model& model, const Shapes& shapes, NodeId node);
/// A shared weight counts once.
Cost costOf(const Model& model, const Shapes& shapes);

} // namespace netsmith
